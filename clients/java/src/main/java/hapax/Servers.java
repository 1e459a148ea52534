package hapax;

import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import javax.net.ssl.SSLContext;

/** The servers of one store. It stays with one until that fails. Times are in nanoseconds. */
final class Servers {
  static final long SECOND = 1_000_000_000;
  /** A silent server gets at least a quarter of a call's time, however many others there are. */
  private static final int MAX_SHARES = 4;
  private static final String PLAIN_URL = "(?i)https?://([\\w.-]+|\\[[\\da-f:.]+\\])(:\\d{1,5})?(/[\\w.~%/-]*)?";

  final long timeout;
  private final List<String> urls;
  private final String token;
  private final HttpClient http;
  private volatile int current;

  Servers(List<String> urls, String token, Duration timeout, SSLContext tls) {
    // No URL is shown, since it may hold a password.
    if (urls.isEmpty() || !urls.stream().allMatch(url -> url.matches(PLAIN_URL) && URI.create(url).getHost() != null)) {
      throw HapaxException.invalid("Give URLs such as \"http://localhost:4272\", with no credentials and no query.");
    }
    if (token != null && !token.matches("[!-~]+")) {
      throw HapaxException.invalid("The token is not valid: give visible ASCII, with no space or line end.");
    }
    if (timeout.toMillis() < 1 || timeout.toMillis() > 3_600_000) {
      throw HapaxException.invalid("The timeout is " + timeout + ": give from 1 ms to an hour.");
    }
    this.urls = urls.stream().map(url -> url.replaceFirst("/+$", "")).toList();
    this.token = token;
    this.timeout = timeout.toNanos();
    var builder = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
    http = (tls == null ? builder : builder.sslContext(tls)).build();
    // At random at first, so that a fleet spreads over the servers.
    current = ThreadLocalRandom.current().nextInt(urls.size());
  }

  /** The rest after so many failures in a row, with jitter. */
  static long backoff(int failures) {
    long most = Math.min(SECOND / 20 << Math.min(failures, 5), SECOND);
    return ThreadLocalRandom.current().nextLong(most / 2, most);
  }

  static CancellationException interrupted() {
    Thread.currentThread().interrupt();
    return new CancellationException("The thread was interrupted while it waited for IDs.");
  }

  /** Tries each server once. Every try asks for new IDs, so one that is given up leaves only a gap. */
  <T> T ask(String route, String name, Map<String, ?> body, Function<Map<?, ?>, T> parse) {
    // A URL cannot have . or .. as a segment.
    String segment = name.matches("\\.\\.?") ? "~" + name : URLEncoder.encode(name, StandardCharsets.UTF_8);
    HapaxException kept = null;
    for (int first = current, tried = 0; tried < urls.size(); tried++) {
      int index = (first + tried) % urls.size();
      String url = urls.get(index);
      HapaxException failure;
      try {
        var response = post(url + "/v1/" + route + "/" + segment, Json.write(body));
        int status = response.statusCode();
        try {
          var reply = (Map<?, ?>) Json.read(response.body());
          if (status == 200) {
            current = index;
            return parse.apply(reply);
          }
          var error = (Map<?, ?>) reply.get("error");
          boolean retryable = (Boolean) error.get("retryable");
          failure = new HapaxException(error.get("code").toString(), (String) error.get("message"), retryable);
        } catch (RuntimeException cause) {
          throw new ExecutionException(new IllegalStateException("status " + status + ", and no reply of Hapax"));
        }
        // After a 409, another server may still have numbers in hand.
        if (status < 500 && status != 409) throw failure;
      } catch (ExecutionException | TimeoutException cause) {
        var reason = cause.getCause() == null ? "it did not answer in time" : cause.getCause();
        failure = HapaxException.unavailable("The server at " + url + " failed: " + reason + ". Check it and the URL.");
      }
      if (kept == null || !kept.retryable()) kept = failure;
    }
    throw kept;
  }

  private HttpResponse<String> post(String target, String body) throws ExecutionException, TimeoutException {
    var request = HttpRequest.newBuilder(URI.create(target)).header("Content-Type", "application/json");
    if (token != null) request.header("Authorization", "Bearer " + token);
    request.POST(HttpRequest.BodyPublishers.ofString(body));
    // A request's own timeout would not cover the body.
    var response = http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
    try {
      return response.get(timeout / Math.min(urls.size() + 1, MAX_SHARES), TimeUnit.NANOSECONDS);
    } catch (InterruptedException cause) {
      throw interrupted();
    } finally {
      response.cancel(true);
    }
  }
}
