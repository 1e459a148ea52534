package hapax;

import static hapax.Servers.SECOND;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** A snowflake or a sequence that is issued locally. It is safe under threads. */
public abstract sealed class Generator permits Blocks, Windows {
  /** Numbers in equal steps: a block, or the IDs of one tick. No two runs share a number. */
  record Run(long first, long step, long count, AtomicLong used) {
    Run(long first, long step, long count) {
      this(first, step, count, new AtomicLong());
    }

    /** Negative when it is spent. */
    long next() {
      long index = used.getAndIncrement();
      return index < count ? first + index * step : -1;
    }

    boolean isSpent() {
      return used.get() >= count;
    }
  }

  /** The pause when nothing is in hand. */
  static final long DRY = -1;
  /** How long calls wait for a request that they could do without. */
  private static final long GRACE = SECOND;
  private static final long ALWAYS = Long.MAX_VALUE;
  private static final long ORIGIN = System.nanoTime();

  final Servers servers;
  final String name;
  volatile Run run = new Run(0, 0, 0);
  /** Until this time, what is left of the run may be issued with no more thought. */
  volatile long freshUntil = ALWAYS;

  /** It guards the fields below, and those of subclasses. */
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private boolean isFetching;
  private int failures;
  private long restUntil;
  private long graceUntil;
  HapaxException failure;
  long grantedAt = -86_400 * SECOND;

  Generator(Servers servers, String name) {
    this.servers = servers;
    this.name = name;
  }

  /** Gives 0 once the run holds an ID for this time, or how long to wait, or DRY. */
  abstract long advance(long now);

  /** Gives what to call without the lock. That gives what takes in the grant, with the lock. */
  abstract Supplier<Runnable> request(long now);

  /** The next ID. It waits for a server only when nothing is in hand, or after it has been idle. */
  public final long next() {
    long until = freshUntil;
    long id = until == ALWAYS || monotonic() < until ? run.next() : -1;
    return id >= 0 ? id : waitForId();
  }

  private static long monotonic() {
    return System.nanoTime() - ORIGIN;
  }

  private long waitForId() {
    long began = monotonic();
    lock.lock();
    try {
      while (true) {
        long now = monotonic();
        long pause = advance(now);
        long id = pause == 0 ? run.next() : -1;
        if (id >= 0) return id;
        if (pause != 0) changed.awaitNanos(pause == DRY ? pauseWhileDry(began, now) : pause);
      }
    } catch (InterruptedException cause) {
      throw Servers.interrupted();
    } finally {
      lock.unlock();
    }
  }

  private long pauseWhileDry(long began, long now) {
    fetchAhead(now);
    long left = Math.max(began, grantedAt) + servers.timeout - now;
    if (failure != null && (left <= 0 || !failure.retryable() && !isFetching)) throw failure.copy();
    if (left <= 0) {
      throw HapaxException.unavailable("No server answered within " + servers.timeout / 1_000_000 + " ms. Check them.");
    }
    return isFetching ? left : Math.min(left, restUntil - now);
  }

  final void fetchAhead(long now) {
    if (isFetching || now < restUntil) return;
    var request = request(now);
    var thread = new Thread(() -> fetch(request), "hapax " + name);
    thread.setDaemon(true);
    thread.start();
    isFetching = true;
    boolean isKnownDown = failure != null && now < restUntil + servers.timeout;
    if (!isKnownDown) graceUntil = Long.MAX_VALUE;
  }

  /** The grace runs from the first call that needs it: the process may have been frozen since the request. */
  final long graceLeft(long now) {
    graceUntil = Math.min(graceUntil, now + GRACE);
    return graceUntil - now;
  }

  private void fetch(Supplier<Runnable> request) {
    Runnable accept = null;
    HapaxException error = null;
    try {
      accept = request.get();
    } catch (HapaxException cause) {
      error = cause;
    } catch (RuntimeException | Error cause) {
      error = HapaxException.unavailable("A request failed: " + cause);
    }
    lock.lock();
    try {
      failure = error;
      if (error == null) {
        failures = 0;
        grantedAt = monotonic();
        accept.run();
      } else {
        restUntil = monotonic() + (error.retryable() ? Servers.backoff(++failures) : SECOND);
      }
    } finally {
      isFetching = false;
      graceUntil = 0;
      changed.signalAll();
      lock.unlock();
    }
  }
}
