import hapax.Generator;
import hapax.Hapax;
import hapax.HapaxException;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** The Java client behind the commands that adapters.js describes. */
final class Adapter {
  private static final ExecutorService POOL = Executors.newCachedThreadPool();
  private static final AtomicLong COUNTER = new AtomicLong();
  private static Hapax client;
  static long sum;

  public static void main(String[] args) throws Exception {
    var lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = lines.readLine()) != null; ) {
      String[] words = line.split("\t", -1);
      try {
        System.out.println(obey(words[0], words[1], Integer.parseInt(words[2]), words[3], words[4]));
      } catch (HapaxException | ExecutionException thrown) {
        var error = (HapaxException) (thrown instanceof HapaxException ? thrown : thrown.getCause());
        System.out.println("! " + error.code() + " " + error.retryable() + " " + error.getMessage());
      }
    }
    POOL.shutdown();
  }

  private static String obey(String command, String name, int count, String word, String last) throws Exception {
    if (command.equals("open")) {
      var tls = last.isEmpty() ? null : trusting(last);
      client = Hapax.connect(List.of(name.split(",")), word.isEmpty() ? null : word, Duration.ofMillis(count), tls);
      return "";
    }
    if (command.equals("take")) {
      return String.join(",", word.isEmpty() ? client.take(name, count) : client.take(name, count, Map.of("scope", word)));
    }
    if (command.equals("rate")) return rate(word.equals("peer") ? null : generatorOf(word, name, ""), count);
    Callable<String> issue = () -> {
      var ids = new StringJoiner(",");
      for (int index = 0; index < count; index++) ids.add(Long.toString(generatorOf(command, name, last).next()));
      return ids.toString();
    };
    var lists = new StringJoiner(" ");
    for (var ids : POOL.invokeAll(Collections.nCopies(Integer.parseInt(word), issue))) lists.add(ids.get());
    return lists.toString();
  }

  private static Generator generatorOf(String kind, String name, String site) {
    if (kind.equals("sequence")) return client.sequence(name);
    return site.isEmpty() ? client.snowflake(name) : client.snowflake(name, Map.of("site", Integer.valueOf(site)));
  }

  private static String rate(Generator generator, long lengthMs) {
    long began = System.nanoTime();
    long calls = 0;
    for (; System.nanoTime() - began < lengthMs * 1_000_000; calls += 1000) sum += thousandOf(generator);
    return Long.toString(Math.round(calls * 1e9 / (System.nanoTime() - began)));
  }

  private static long thousandOf(Generator generator) {
    long total = 0;
    for (int index = 0; index < 1000; index++) total += generator == null ? COUNTER.incrementAndGet() : generator.next();
    return total;
  }

  private static SSLContext trusting(String authority) throws Exception {
    var store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null);
    try (var file = new FileInputStream(authority)) {
      store.setCertificateEntry("authority", CertificateFactory.getInstance("X.509").generateCertificate(file));
    }
    var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(store);
    var context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }
}
