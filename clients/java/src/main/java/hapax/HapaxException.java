package hapax;

/** A failure with one of Hapax's codes. Branch on {@link #code()}; the message is for people. */
public final class HapaxException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String code;
  private final boolean retryable;

  HapaxException(String code, String message, boolean retryable) {
    super(message);
    this.code = code;
    this.retryable = retryable;
  }

  static HapaxException invalid(String message) {
    return new HapaxException("INVALID_OPTION", message, false);
  }

  static HapaxException unavailable(String message) {
    return new HapaxException("STORE_UNAVAILABLE", message, true);
  }

  /** With the stack of the thread that is to throw it. */
  HapaxException copy() {
    return new HapaxException(code, getMessage(), retryable);
  }

  public String code() {
    return code;
  }

  /** Whether the same call may succeed later. */
  public boolean retryable() {
    return retryable;
  }
}
