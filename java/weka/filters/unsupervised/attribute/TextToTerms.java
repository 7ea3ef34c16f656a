package weka.filters.unsupervised.attribute;

import java.io.File;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.StringJoiner;
import weka.classifiers.meta.FilteredClassifier;
import weka.classifiers.misc.TextScorer;
import weka.core.Attribute;
import weka.core.Capabilities;
import weka.core.Capabilities.Capability;
import weka.core.Instance;
import weka.core.Instances;
import weka.core.OptionMetadata;
import weka.core.SerializationHelper;
import weka.core.SparseInstance;
import weka.core.TermVectorizer;
import weka.filters.SimpleStreamFilter;
import weka.filters.UnsupervisedFilter;

/** Replaces the string attributes with the weighted terms of a wekafs model. */
public class TextToTerms extends SimpleStreamFilter implements UnsupervisedFilter {
  private static final long serialVersionUID = 1L;
  public TermVectorizer vectorizer;
  private File modelFile = new File("");

  @Override
  public String globalInfo() {
    return "Replaces the string attributes with the weighted terms of a model that "
        + "`wekafs convert` wrote (from wekafs). It learns nothing from its input.";
  }

  @OptionMetadata(displayName = "modelFile", commandLineParamName = "model",
      description = "A .model file that `wekafs convert` wrote.",
      commandLineParamSynopsis = "-model <file>")
  public File getModelFile() {
    return modelFile;
  }

  public void setModelFile(File file) {
    modelFile = file;
  }

  @Override
  public Capabilities getCapabilities() {
    Capabilities capabilities = super.getCapabilities();
    capabilities.enableAll();
    capabilities.enable(Capability.NO_CLASS);
    return capabilities;
  }

  /** Reads the first object of a .model file, or throws an exception that names the option. */
  public static Object readModel(File file) throws Exception {
    if (!file.isFile()) {
      throw new IllegalArgumentException("Set modelFile (-model) to a file that `wekafs convert` "
          + "wrote. There is no file '" + file + "'.");
    }
    return SerializationHelper.read(file.getPath());
  }

  /** Joins the string attributes as wekafs joins text columns. A missing value is skipped. */
  public static String joinTexts(Instance row) {
    StringJoiner text = new StringJoiner("\n");
    for (int column = 0; column < row.numAttributes(); column++) {
      if (isText(row.dataset(), column) && !row.isMissing(column)) {
        text.add(row.stringValue(column));
      }
    }
    return text.toString();
  }

  public static void checkHasText(Instances data) {
    for (int column = 0; column < data.numAttributes(); column++) {
      if (isText(data, column)) {
        return;
      }
    }
    throw new IllegalArgumentException(
        "The data has no string attribute. Apply NominalToString to the text column.");
  }

  private static boolean isText(Instances data, int column) {
    return data.attribute(column).isString() && column != data.classIndex();
  }

  @Override
  protected Instances determineOutputFormat(Instances input) throws Exception {
    checkHasText(input);
    if (vectorizer == null || modelFile.isFile()) {
      vectorizer = findVectorizer(readModel(modelFile));
    }
    ArrayList<Attribute> attributes = new ArrayList<>();
    Set<String> names = new HashSet<>();
    int classIndex = -1;
    for (int column = 0; column < input.numAttributes(); column++) {
      if (!isText(input, column)) {
        classIndex = column == input.classIndex()
            ? vectorizer.idf.length + attributes.size() : classIndex;
        attributes.add((Attribute) input.attribute(column).copy());
        names.add(input.attribute(column).name());
      }
    }
    ArrayList<Attribute> terms = new ArrayList<>();
    for (String name : vectorizer.listTerms()) {
      while (!names.add(name)) {
        name += "_";
      }
      terms.add(new Attribute(name));
    }
    terms.addAll(attributes);
    Instances output = new Instances(input.relationName(), terms, 0);
    output.setClassIndex(classIndex);
    return output;
  }

  private TermVectorizer findVectorizer(Object model) {
    Object source = model instanceof FilteredClassifier ? ((FilteredClassifier) model).getFilter()
        : model instanceof TextScorer ? ((TextScorer) model).scorer : null;
    if (source instanceof TextToTerms) {
      return ((TextToTerms) source).vectorizer;
    }
    if (source instanceof TermVectorizer) {
      return (TermVectorizer) source;
    }
    throw new IllegalArgumentException(modelFile + " has no list of terms. Use a file that "
        + "`wekafs convert` wrote, for any method but auto.");
  }

  @Override
  protected Instance process(Instance row) {
    SortedMap<Integer, Double> entries = vectorizer.countTerms(joinTexts(row));
    vectorizer.applyWeighting(entries);
    int columnCount = vectorizer.idf.length;
    for (int column = 0; column < row.numAttributes(); column++) {
      if (!isText(row.dataset(), column)) {
        entries.put(columnCount++, row.value(column));
      }
    }
    entries.values().removeIf(value -> value == 0);
    return new SparseInstance(row.weight(),
        entries.values().stream().mapToDouble(Double::doubleValue).toArray(),
        entries.keySet().stream().mapToInt(Integer::intValue).toArray(), columnCount);
  }

  public static void main(String[] arguments) {
    runFilter(new TextToTerms(), arguments);
  }
}
