package weka.core;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Lists a text's candidate terms of one feature type. Python sets the fields. */
public final class TermAnalyzer implements Serializable {
  private static final long serialVersionUID = 1L;
  public UnaryOperator<String> normalizer;
  /** If not null, the tokens that this analyzer drops are first replaced with spaces. */
  public TermAnalyzer prefilter;
  public UnaryOperator<String> cleaner;
  public CodePointPattern tokenizer;
  public CodePointPattern validToken;
  public UnaryOperator<String> accentFolder;
  public Map<String, Integer> stopWords;
  public String[][] stopSequences;
  public UnaryOperator<String> stemmer;
  /** Adjacent tokens that match this are joined without a space. May be null. */
  public CodePointPattern cluster;
  /** Whether terms are character n-grams of one token, and not n-grams of tokens. */
  public boolean usesCharacters;
  public int maxLength;
  public String opening;
  public String closing;

  /** Adds to ngrams each substring of 1 to maxLength code points of the space-padded word. */
  public static void addCharacterNgrams(String word, int maxLength, List<String> ngrams) {
    int[] codePoints = (" " + word + " ").codePoints().toArray();
    for (int start = 0; start < codePoints.length; start++) {
      for (int length = 1; length <= Math.min(maxLength, codePoints.length - start); length++) {
        ngrams.add(new String(codePoints, start, length));
      }
    }
  }

  /** Returns a superset of Python's terms. The surplus is in no vocabulary. */
  public List<String> listTerms(String text) {
    text = normalizer.apply(text);
    if (prefilter != null) {
      List<String> tokens = prefilter.splitTokens(text);
      String[] stems = prefilter.stemTokens(tokens);
      for (int index = 0; index < stems.length; index++) {
        tokens.set(index, stems[index].isEmpty() ? " " : tokens.get(index));
      }
      text = String.join("", tokens);
    }
    List<String> tokens = splitTokens(text);
    String[] stems = stemTokens(tokens);
    List<String> terms = new ArrayList<>();
    List<String> openNgrams = new ArrayList<>();
    boolean followsCluster = false;
    for (int index = 0; index < stems.length; index++) {
      String stem = stems[index];
      boolean isCluster =
          !stem.isEmpty() && cluster != null && cluster.matchesPrefix(tokens.get(index));
      if (!stem.isEmpty() && usesCharacters) {
        addCharacterNgrams(stem, maxLength, terms);
      } else if (!stem.isEmpty()) {
        String separator = followsCluster && isCluster ? "" : " ";
        if (openNgrams.size() == maxLength) {
          openNgrams.remove(0);
        }
        openNgrams.replaceAll(ngram -> ngram + separator + stem);
        openNgrams.add(stem);
        terms.addAll(openNgrams);
      }
      followsCluster = isCluster;
    }
    terms.replaceAll(term -> opening + term + closing);
    return terms;
  }

  private List<String> splitTokens(String text) {
    return tokenizer.findAll(cleaner.apply(text));
  }

  /** Returns each token's stem, or an empty string if the token is dropped. */
  private String[] stemTokens(List<String> tokens) {
    List<String> forms = new ArrayList<>(tokens);
    forms.replaceAll(accentFolder);
    String[] stems = new String[forms.size()];
    int stopEnd = 0;
    for (int index = 0; index < stems.length; index++) {
      for (String[] sequence : stopSequences) {
        int end = Math.min(index + sequence.length, stems.length);
        if (forms.subList(index, end).equals(Arrays.asList(sequence))) {
          stopEnd = Math.max(stopEnd, end);
        }
      }
      String form = forms.get(index);
      boolean isDropped = index < stopEnd || form.isEmpty() || stopWords.containsKey(form)
          || !validToken.matchesPrefix(tokens.get(index));
      stems[index] = isDropped ? "" : stemmer.apply(form);
    }
    return stems;
  }
}
