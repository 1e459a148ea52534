package hapax;

import java.math.BigInteger;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Supplier;

/** A sequence's numbers: the block in use, and the next ones. */
final class Blocks extends Generator {
  private record Block(BigInteger first, BigInteger step, long count) {
    static Block of(Object json) {
      var block = (Map<?, ?>) json;
      var first = new BigInteger((String) block.get("first"));
      return new Block(first, new BigInteger((String) block.get("step")), Json.number(block, "count", 1));
    }

    Run toRun() {
      if (first.add(step.multiply(BigInteger.valueOf(count - 1))).bitLength() < Long.SIZE) {
        return new Run(first.longValue(), step.longValue(), count);
      }
      throw new HapaxException("EXHAUSTED", "The block from " + first + " does not fit a long. Use take.", false);
    }
  }

  private static final int MIN_COUNT = 16;
  private static final int MAX_COUNT = 1_000_000;
  /** A request is for twice as many if the last was so recent, and for half as many if it was ten times as long ago. */
  private static final long SOON = 60 * Servers.SECOND;

  private final Queue<Run> blocks = new ArrayDeque<>();
  private int count = MIN_COUNT;

  Blocks(Servers servers, String name) {
    super(servers, name);
  }

  @Override
  long advance(long now) {
    if (run.isSpent()) {
      if (blocks.isEmpty()) return DRY;
      run = blocks.remove();
    }
    if (blocks.isEmpty()) fetchAhead(now);
    return 0;
  }

  @Override
  Supplier<Runnable> request(long now) {
    if (now - grantedAt < SOON && failure == null) count = Math.min(count * 2, MAX_COUNT);
    else if (now - grantedAt > 10 * SOON) count = Math.max(count / 2, MIN_COUNT);
    return () -> {
      var runs = ask().stream().map(Block::toRun).toList();
      return () -> blocks.addAll(runs);
    };
  }

  private List<Block> ask() {
    for (; ; count /= 2) {
      try {
        return servers.ask("blocks", name, Map.of("count", count), Blocks::parse);
      } catch (HapaxException error) {
        // Near its end a sequence has less than a whole block.
        if (!error.code().equals("EXHAUSTED") || count == 1) throw error;
      }
    }
  }

  private static List<Block> parse(Map<?, ?> reply) {
    var granted = ((List<?>) reply.get("blocks")).stream().map(Block::of).toList();
    if (granted.isEmpty()) throw new IllegalArgumentException("no blocks");
    return granted;
  }
}
