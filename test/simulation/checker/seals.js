// What must hold of an operator's work, however often it was cut short.

const LIFTS = ["unretire", "move back"];

export const SEAL_RULES = {
  /** What was granted before a retirement or a move may still be issued, and nothing that was written since. */
  seal({ calls }) {
    for (const { operation, name, scope, order, answer, label } of calls) {
      if ((operation !== "retire" && operation !== "move") || !answer || answer.error) continue;
      const lifted = calls.find((call) => LIFTS.includes(call.operation) && call.name === name && call.order > order);
      for (const call of calls) {
        if (call.start.store !== "store" || call.answer?.order > lifted?.order) continue;
        if ((name !== undefined && call.start.name !== name) || (scope !== undefined && call.scope !== scope)) continue;
        const late = call.readings.find(({ write }) => write?.order > answer.order);
        if (late) return `${call.label} gave ${late.id} from write #${late.write.order}, which came after ${label}`;
      }
    }
  },

  replaced({ calls }) {
    const replacement = calls.find(({ operation, answer }) => operation === "replace" && answer && !answer.error);
    const served = calls.find(({ start, readings }) => readings.length > 0 && start.name === replacement?.name);
    return served && `${replacement.label} succeeded, though ${served.label} gave ${served.readings[0].id}`;
  },
};
