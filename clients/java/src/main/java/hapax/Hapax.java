package hapax;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;

/**
 * A client of {@code hapax serve}. It is safe under threads. Make one and keep it: it needs no closing.
 *
 * <p>A call that is interrupted while it waits throws a CancellationException, and leaves the thread interrupted.
 */
public final class Hapax {
  private final Servers servers;
  private final Map<List<?>, Generator> generators = new ConcurrentHashMap<>();

  private Hapax(Servers servers) {
    this.servers = servers;
  }

  /** As the other {@code connect}, with a timeout of 5 s and the JVM's own authorities. */
  public static Hapax connect(List<String> urls, String token) {
    return connect(urls, token, Duration.ofSeconds(5), null);
  }

  /**
   * Checks its arguments, and sends nothing.
   *
   * @param urls one server or several, all on the same store
   * @param token null for servers that need none
   * @param timeout how long a call waits while no server answers
   * @param tls null for the JVM's own authorities
   */
  public static Hapax connect(List<String> urls, String token, Duration timeout, SSLContext tls) {
    return new Hapax(new Servers(urls, token, timeout, tls));
  }

  /** IDs that rise with time. */
  public Generator snowflake(String name) {
    return snowflake(name, Map.of());
  }

  /** With values for the layout's extra fields, such as a datacenter. */
  public Generator snowflake(String name, Map<String, ? extends Number> fields) {
    var own = new HashMap<String, String>();
    fields.forEach((field, value) -> own.put(field, value.toString()));
    return generators.computeIfAbsent(List.of(name, own), key -> new Windows(servers, name, own));
  }

  /** Numbers from blocks. For a strict or a scoped sequence, use {@code take}. */
  public Generator sequence(String name) {
    return generators.computeIfAbsent(List.of(name), key -> new Blocks(servers, name));
  }

  /** IDs of any name, by one request. */
  public List<String> take(String name, int count) {
    return take(name, count, Map.of());
  }

  /** With what the name needs beside a count, as in a body of the HTTP API: {@code Map.of("scope", "shop-1")}. */
  public List<String> take(String name, int count, Map<String, ?> particulars) {
    var body = new HashMap<String, Object>(particulars);
    if (body.put("count", count) != null) throw HapaxException.invalid("Give the count once, as the argument.");
    long deadline = System.nanoTime() + servers.timeout;
    for (int failures = 1; ; failures++) {
      long pause = Servers.backoff(failures);
      try {
        return servers.ask("ids", name, body, reply -> idsOf(reply, count));
      } catch (HapaxException failure) {
        if (!failure.retryable() || deadline - System.nanoTime() < pause) throw failure;
      }
      try {
        TimeUnit.NANOSECONDS.sleep(pause);
      } catch (InterruptedException cause) {
        throw Servers.interrupted();
      }
    }
  }

  private static List<String> idsOf(Map<?, ?> reply, int count) {
    var ids = (List<?>) reply.get("ids");
    if (ids.size() != count) throw new IllegalArgumentException("another count");
    return ids.stream().map(String.class::cast).toList();
  }
}
