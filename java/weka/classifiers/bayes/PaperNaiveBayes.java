package weka.classifiers.bayes;

import java.lang.reflect.Field;
import weka.core.Instances;
import weka.core.ProtectedFields;
import weka.estimators.DiscreteEstimator;
import weka.estimators.Estimator;
import weka.estimators.NormalEstimator;

/** NaiveBayes as Weka 3.6 computes it, for the Explorer. */
public class PaperNaiveBayes extends NaiveBayes {
  private static final long serialVersionUID = 1L;

  @Override
  public String globalInfo() {
    return "NaiveBayes as in Weka 3.6 (from wekafs). It multiplies the probabilities of intervals, "
        + "not densities, so the product cannot overflow on thousands of terms.";
  }

  @Override
  public void buildClassifier(Instances data) throws Exception {
    super.buildClassifier(data);
    for (Estimator[] byClass : m_Distributions) {
      for (int label = 0; label < byClass.length; label++) {
        if (byClass[label] instanceof NormalEstimator) {
          byClass[label] = new Interval((NormalEstimator) byClass[label]);
        }
      }
    }
  }

  /** Replaces training. The means and deviations are indexed by attribute, then by class. */
  public void loadParameters(Instances header, double[] priors, double[] precisions,
      double[][] means, double[][] deviations) throws Exception {
    Field mean = ProtectedFields.find(NormalEstimator.class, "m_Mean");
    Field deviation = ProtectedFields.find(NormalEstimator.class, "m_StandardDev");
    m_Instances = header;
    m_NumClasses = priors.length;
    m_ClassDistribution = new DiscreteEstimator(m_NumClasses, false);
    m_Distributions = new Estimator[precisions.length][m_NumClasses];
    for (int label = 0; label < m_NumClasses; label++) {
      m_ClassDistribution.addValue(label, priors[label]);
      for (int column = 0; column < precisions.length; column++) {
        Interval interval = new Interval(new NormalEstimator(precisions[column]));
        for (Estimator estimator : new Estimator[] {interval, interval.fitted}) {
          mean.set(estimator, means[column][label]);
          deviation.set(estimator, deviations[column][label]);
        }
        m_Distributions[column][label] = interval;
      }
    }
  }

  public static void main(String[] arguments) {
    runClassifier(new PaperNaiveBayes(), arguments);
  }

  /**
   * Extends NormalEstimator, because NaiveBayes casts to it when printing the model. Saved .model
   * files contain the names of this class and of its field, so neither may be renamed.
   */
  private static final class Interval extends NormalEstimator {
    private static final long serialVersionUID = 1L;
    private final NormalEstimator fitted;

    Interval(NormalEstimator fitted) throws Exception {
      super(fitted.getPrecision());
      this.fitted = fitted;
      aggregate(fitted);
    }

    @Override
    public double getProbability(double value) {
      double width = fitted.getPrecision();
      double offset = Math.rint(value / width) * width - fitted.getMean();
      return weka.core.Statistics.normalProbability((offset + width / 2) / fitted.getStdDev())
          - weka.core.Statistics.normalProbability((offset - width / 2) / fitted.getStdDev());
    }
  }
}
