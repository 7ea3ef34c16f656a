package weka.core;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A regular expression that does not depend on Java's Unicode version. Each non-ASCII code point is
 * replaced with the symbol of its equivalence class, and the pattern matches those symbols.
 */
public final class CodePointPattern implements Serializable {
  private static final long serialVersionUID = 1L;
  private final Pattern pattern;
  /** The code points from rangeStarts[i] up to the next start have the symbol symbols[i]. */
  private final int[] rangeStarts;
  private final int[] symbols;

  public CodePointPattern(String regex, int[] rangeStarts, int[] symbols) {
    pattern = Pattern.compile(regex);
    this.rangeStarts = rangeStarts;
    this.symbols = symbols;
  }

  public boolean matchesPrefix(String text) {
    return pattern.matcher(encode(text, new int[text.length() + 1])).lookingAt();
  }

  public List<String> findAll(String text) {
    int[] offsets = new int[text.length() + 1];
    List<String> matches = new ArrayList<>();
    for (Matcher matcher = pattern.matcher(encode(text, offsets)); matcher.find();) {
      matches.add(text.substring(offsets[matcher.start()], offsets[matcher.end()]));
    }
    return matches;
  }

  /** Replaces each match with its group keptGroup (nothing if that is -1), followed by suffix. */
  public String replaceAll(String text, int keptGroup, String suffix) {
    int[] offsets = new int[text.length() + 1];
    StringBuilder result = new StringBuilder();
    int end = 0;
    for (Matcher matcher = pattern.matcher(encode(text, offsets)); matcher.find();) {
      result.append(text, end, offsets[matcher.start()]);
      if (keptGroup >= 0) {
        result.append(text, offsets[matcher.start(keptGroup)], offsets[matcher.end(keptGroup)]);
      }
      result.append(suffix);
      end = offsets[matcher.end()];
    }
    return result.append(text, end, text.length()).toString();
  }

  /** Returns one symbol per code point, and stores each symbol's offset in text in offsets. */
  private String encode(String text, int[] offsets) {
    char[] encoded = new char[text.length()];
    int length = 0;
    for (int offset = 0; offset < text.length(); offsets[++length] = offset) {
      int codePoint = text.codePointAt(offset);
      offset += Character.charCount(codePoint);
      if (codePoint >= 128) {
        int range = Arrays.binarySearch(rangeStarts, codePoint);
        codePoint = symbols[range >= 0 ? range : -range - 2];
      }
      encoded[length] = (char) codePoint;
    }
    return new String(encoded, 0, length);
  }
}
