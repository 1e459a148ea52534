package hapax;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** The JSON that the service speaks, since the JDK has none. Its numbers are whole. Bad text throws. */
final class Json {
  private final String text;
  private int at;

  private Json(String text) {
    this.text = text;
  }

  static Object read(String text) {
    return new Json(text).value();
  }

  /** What is no map, number or null is written as its text. */
  static String write(Object value) {
    if (value instanceof Map<?, ?> map) {
      var members = map.entrySet().stream().map(entry -> write(entry.getKey().toString()) + ":" + write(entry.getValue()));
      return members.collect(Collectors.joining(",", "{", "}"));
    }
    if (value == null || value instanceof Number) return String.valueOf(value);
    var quoted = new StringBuilder("\"");
    for (char unit : value.toString().toCharArray()) {
      if (unit >= ' ' && unit <= '~' && unit != '"' && unit != '\\') quoted.append(unit);
      else quoted.append(String.format("\\u%04x", (int) unit));
    }
    return quoted.append('"').toString();
  }

  /** A member that is a number, or a number as text. */
  static long number(Map<?, ?> object, String key, long least) {
    long value = Long.parseLong(object.get(key).toString());
    if (value < least) throw new IllegalArgumentException(key);
    return value;
  }

  private Object value() {
    if (skip("{")) {
      var object = new HashMap<Object, Object>();
      while (!skip("}")) {
        if (!object.isEmpty()) expect(",");
        var key = value();
        expect(":");
        object.put(key, value());
      }
      return object;
    }
    if (skip("[")) {
      var list = new ArrayList<Object>();
      while (!skip("]")) {
        if (!list.isEmpty()) expect(",");
        list.add(value());
      }
      return list;
    }
    if (skip("\"")) return restOfString();
    if (skip("true")) return true;
    if (skip("false")) return false;
    if (skip("null")) return null;
    int start = at;
    while ("-0123456789".indexOf(text.charAt(at)) >= 0) at++;
    return Long.parseLong(text, start, at, 10);
  }

  private String restOfString() {
    var string = new StringBuilder();
    for (char unit; (unit = text.charAt(at++)) != '"'; ) {
      if (unit != '\\') string.append(unit);
      else if ((unit = text.charAt(at++)) == 'u') string.append((char) Integer.parseInt(text, at, at += 4, 16));
      else string.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(unit)));
    }
    return string.toString();
  }

  private boolean skip(String token) {
    while (text.charAt(at) <= ' ') at++;
    if (!text.startsWith(token, at)) return false;
    at += token.length();
    return true;
  }

  private void expect(String token) {
    if (!skip(token)) throw new IllegalArgumentException(token);
  }
}
