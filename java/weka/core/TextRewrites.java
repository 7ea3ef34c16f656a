package weka.core;

import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** The string transformations from which Python composes normalization and stemming. */
public final class TextRewrites {
  private TextRewrites() {}

  /** Returns the index of each string. */
  public static HashMap<String, Integer> indexStrings(String[] strings) {
    HashMap<String, Integer> indices = new HashMap<>();
    for (int index = 0; index < strings.length; index++) {
      indices.put(strings[index], index);
    }
    return indices;
  }

  /** Applies steps in order, unless exemption is not null and matches a prefix of the text. */
  public static final class Chain implements UnaryOperator<String>, Serializable {
    private static final long serialVersionUID = 1L;
    private final UnaryOperator<String>[] steps;
    private final CodePointPattern exemption;

    public Chain(UnaryOperator<String>[] steps, CodePointPattern exemption) {
      this.steps = steps;
      this.exemption = exemption;
    }

    @Override
    public String apply(String text) {
      if (exemption == null || !exemption.matchesPrefix(text)) {
        for (UnaryOperator<String> step : steps) {
          text = step.apply(text);
        }
      }
      return text;
    }
  }

  /** Calls CodePointPattern.replaceAll. */
  public static final class Substitution implements UnaryOperator<String>, Serializable {
    private static final long serialVersionUID = 1L;
    private final CodePointPattern pattern;
    private final int keptGroup;
    private final String suffix;

    public Substitution(CodePointPattern pattern, int keptGroup, String suffix) {
      this.pattern = pattern;
      this.keptGroup = keptGroup;
      this.suffix = suffix;
    }

    @Override
    public String apply(String text) {
      return pattern.replaceAll(text, keptGroup, suffix);
    }
  }

  /** Replaces each of the sorted codePoints with the string at the same index. */
  public static final class Translation implements UnaryOperator<String>, Serializable {
    private static final long serialVersionUID = 1L;
    private final int[] codePoints;
    private final String[] replacements;

    public Translation(int[] codePoints, String[] replacements) {
      this.codePoints = codePoints;
      this.replacements = replacements;
    }

    @Override
    public String apply(String text) {
      StringBuilder result = new StringBuilder();
      for (int codePoint : text.codePoints().toArray()) {
        int index = Arrays.binarySearch(codePoints, codePoint);
        if (index >= 0) {
          result.append(replacements[index]);
        } else {
          result.appendCodePoint(codePoint);
        }
      }
      return result.toString();
    }
  }

  /** Unicode's canonical ordering and composition of decomposed text. With no pairs, only orders. */
  public static final class Composition implements UnaryOperator<String>, Serializable {
    private static final long serialVersionUID = 1L;
    private final int[] marks;
    private final int[] combiningClasses;
    /** Sorted keys of the form (first code point << 21 | second code point). */
    private final long[] pairs;
    private final int[] composites;

    public Composition(int[] marks, int[] combiningClasses, long[] pairs, int[] composites) {
      this.marks = marks;
      this.combiningClasses = combiningClasses;
      this.pairs = pairs;
      this.composites = composites;
    }

    @Override
    public String apply(String text) {
      int[] codePoints = text.codePoints().toArray();
      int[] classes = new int[codePoints.length];
      for (int next = 0; next < codePoints.length; next++) {
        int codePoint = codePoints[next];
        int mark = Arrays.binarySearch(marks, codePoint);
        int combiningClass = mark < 0 ? 0 : combiningClasses[mark];
        int index = next;
        for (; mark >= 0 && index > 0 && classes[index - 1] > combiningClass; index--) {
          codePoints[index] = codePoints[index - 1];
          classes[index] = classes[index - 1];
        }
        codePoints[index] = codePoint;
        classes[index] = combiningClass;
      }
      int length = 0;
      int starter = -1;
      for (int next = 0; next < codePoints.length; next++) {
        if (starter >= 0 && (starter == length - 1 || classes[length - 1] < classes[next])) {
          int pair = Arrays.binarySearch(pairs, (long) codePoints[starter] << 21 | codePoints[next]);
          if (pair >= 0) {
            codePoints[starter] = composites[pair];
            continue;
          }
        }
        starter = classes[next] == 0 ? length : starter;
        classes[length] = classes[next];
        codePoints[length++] = codePoints[next];
      }
      return new String(codePoints, 0, length);
    }
  }

  /**
   * A stemmer for a fixed set of stems. Rule i replaces wordEndings[i] with stemEndings[i], and is
   * valid for the stems with the sorted indices stemIndices[i]. Any other word becomes a tab.
   */
  public static final class SuffixTable implements UnaryOperator<String>, Serializable {
    private static final long serialVersionUID = 1L;
    private final Map<String, Integer> indexByStem;
    /** The last rule for each word ending. Rules with the same word ending are consecutive. */
    private final Map<String, Integer> lastRules;
    private final String[] wordEndings;
    private final String[] stemEndings;
    private final int[][] stemIndices;

    public SuffixTable(String[] stems, String[] wordEndings, String[] stemEndings,
        int[][] stemIndices) {
      indexByStem = indexStrings(stems);
      lastRules = indexStrings(wordEndings);
      this.wordEndings = wordEndings;
      this.stemEndings = stemEndings;
      this.stemIndices = stemIndices;
    }

    @Override
    public String apply(String word) {
      for (int split = word.length(); split >= 0; split--) {
        String ending = word.substring(split);
        int rule = lastRules.getOrDefault(ending, -1);
        for (; rule >= 0 && wordEndings[rule].equals(ending); rule--) {
          String stem = word.substring(0, split) + stemEndings[rule];
          if (Arrays.binarySearch(stemIndices[rule], indexByStem.getOrDefault(stem, -1)) >= 0) {
            return stem;
          }
        }
      }
      return "\t";
    }
  }
}
