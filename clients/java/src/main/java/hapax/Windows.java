package hapax;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;

/** A snowflake's ticks. Clocks only choose among those of the window, each of which is entered once. */
final class Windows extends Generator {
  /** The time in an ID follows the clock up to {@code limit}. The ticks above are used only as they fill. */
  private record Window(
      long base, long tickStep, long step, long perTick, long tickLength, long now, long first, long last, long limit) {
    static Window of(Map<?, ?> reply) {
      long last = Json.number(reply, "lastTick", 0);
      return new Window(
          Json.number(reply, "base", 0),
          Json.number(reply, "tickStep", 1),
          Json.number(reply, "step", 1),
          Json.number(reply, "perTick", 1),
          Json.number(reply, "tickMs", 1) * 1_000_000,
          Json.number(reply, "nowTick", 0),
          Json.number(reply, "firstTick", 0),
          last,
          last - Json.number(reply, "spareTicks", 0));
    }
  }

  /** How far a burst may run ahead of the clock before it is paced. */
  private static final long MAX_LEAD = Servers.SECOND;
  private static final String HOLDER = (host() + ":" + ProcessHandle.current().pid()).replaceAll("[^!-~]", "?");

  private final Map<String, String> fields;
  private Window window;
  /** Of this window and of those before it that it adjoins. */
  private long firstTick;
  private long lastUsed = -1;
  private long renewAfter;
  private long mayBorrowAt;

  Windows(Servers servers, String name, Map<String, String> fields) {
    super(servers, name);
    this.fields = fields;
  }

  private static String host() {
    try {
      return String.format("%.100s", InetAddress.getLocalHost().getHostName());
    } catch (UnknownHostException cause) {
      return "unknown";
    }
  }

  @Override
  long advance(long now) {
    if (window == null) return DRY;
    long passed = (now - grantedAt) / window.tickLength;
    long clock = window.now + passed;
    if (Math.max(clock, lastUsed) > renewAfter) fetchAhead(now);
    if (clock > window.limit && graceLeft(now) > 0) return graceLeft(now);
    long wanted = Math.min(clock, window.limit);
    long tick = Math.max(Math.max(wanted, firstTick), run.isSpent() ? lastUsed + 1 : lastUsed);
    if (tick > window.last) return DRY;
    if (tick != lastUsed) {
      if (now < mayBorrowAt && tick - clock > MAX_LEAD / window.tickLength) return mayBorrowAt - now;
      boolean isBorrowed = lastUsed >= firstTick && tick > wanted;
      if (isBorrowed) mayBorrowAt = now + window.tickLength;
      // At random, so that id % shards is even at low traffic.
      long start = isBorrowed ? 0 : ThreadLocalRandom.current().nextLong(window.perTick);
      lastUsed = tick;
      run = new Run(window.base + tick * window.tickStep + start * window.step, window.step, window.perTick - start);
    }
    freshUntil = grantedAt + (passed + 1) * window.tickLength;
    return 0;
  }

  @Override
  Supplier<Runnable> request(long now) {
    var body = new HashMap<String, Object>(Map.of("holder", HOLDER, "fields", fields));
    if (lastUsed >= 0) body.put("aboveTick", lastUsed);
    if (window != null) body.put("extend", Map.of("base", Long.toString(window.base), "lastTick", window.last));
    return () -> {
      var granted = ask(body);
      return () -> accept(granted);
    };
  }

  private Window ask(Map<String, ?> body) {
    long began = System.nanoTime();
    try {
      var granted = servers.ask("windows", name, body, Window::of);
      if (System.nanoTime() - began < servers.timeout) return granted;
    } catch (HapaxException failure) {
      if (System.nanoTime() - began < servers.timeout) throw failure;
    }
    // The process may have been frozen meanwhile, so that outcome tells nothing of now.
    return servers.ask("windows", name, body, Window::of);
  }

  private void accept(Window granted) {
    if (window == null || window.base != granted.base || window.last + 1 != granted.first) firstTick = granted.first;
    window = granted;
    long start = Math.max(Math.max(granted.now, firstTick), lastUsed);
    renewAfter = start + (granted.limit - start) / 3;
    freshUntil = 0;
  }
}
