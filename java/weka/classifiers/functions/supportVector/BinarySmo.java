package weka.classifiers.functions.supportVector;

import weka.classifiers.TaskThread;
import weka.core.CsrDataset;

/**
 * Platt's SMO with the two thresholds of Keerthi et al. (2001), modification 1, in their notation.
 * The solver stops before the optimum, so reproducing Weka's predictions requires Weka's steps, in
 * the same order and with the same rounding.
 */
final class BinarySmo {
  private static final double EPSILON = 1e-12;
  private static final double ZERO_THRESHOLD = 1000 * Double.MIN_VALUE;

  private final CsrDataset matrix;
  private final KernelCache kernel;
  private final int[] slots;
  private final int[] order;
  private final double[] w;
  private final double gapTolerance;

  private final double[] y;
  private final double[] upperBound;
  private final double[] alpha;
  private final double[] errors;
  /**
   * The examples with 0 < alpha < upperBound, in insertion order. The newest wins ties in error.
   */
  private final int[] nonBound;
  private int nonBoundCount;
  // The minimum error where y * alpha can increase, and the maximum where it can decrease.
  private double bUp = -1;
  private double bLow = 1;
  private int iUp;
  private int iLow;

  BinarySmo(CsrDataset matrix, KernelCache kernel, int[] order, double[] w, double c,
      double tolerance) {
    this.matrix = matrix;
    this.kernel = kernel;
    slots = kernel.slots;
    this.order = order;
    this.w = w;
    gapTolerance = 2 * tolerance;
    y = new double[order.length];
    upperBound = new double[order.length];
    alpha = new double[order.length];
    errors = new double[order.length];
    nonBound = new int[order.length];
    for (int i : order) {
      y[i] = i < kernel.firstClassSize ? -1 : 1;
      upperBound[i] = c * matrix.weights[kernel.rows[i]];
      errors[i] = -y[i];
      if (y[i] > 0) {
        iUp = i;
      } else {
        iLow = i;
      }
    }
  }

  /** Accumulates the weight vector in w, and returns the bias. */
  double solve() {
    while (examineExamples(true)) {
      while (examineExamples(false)) {
        TaskThread.throwIfInterrupted();
      }
    }
    return (bLow + bUp) / 2;
  }

  private boolean examineExamples(boolean examineAll) {
    boolean changed = false;
    for (int i : order) {
      if (examineAll) {
        TaskThread.throwIfInterrupted();
        changed |= examineExample(i);
      } else if (isNonBound(i)) {
        changed |= examineExample(i);
        if (bUp > bLow - gapTolerance) {
          return false;
        }
      }
    }
    return changed;
  }

  private boolean isNonBound(int i) {
    return alpha[i] > 0 && alpha[i] < upperBound[i];
  }

  private boolean canIncrease(int i) {
    return y[i] > 0 ? alpha[i] < upperBound[i] : alpha[i] > 0;
  }

  private boolean examineExample(int i) {
    if (isNonBound(i)) {
      double lowViolation = bLow - errors[i];
      double upViolation = errors[i] - bUp;
      return (lowViolation > gapTolerance || upViolation > gapTolerance)
          && takeStep(lowViolation > upViolation ? iLow : iUp, i);
    }
    errors[i] = computeOutput(i) - y[i];
    updateThresholds(i);
    return canIncrease(i) ? bLow - errors[i] > gapTolerance && takeStep(iLow, i)
        : errors[i] - bUp > gapTolerance && takeStep(iUp, i);
  }

  private void updateThresholds(int i) {
    if (canIncrease(i) && errors[i] < bUp) {
      bUp = errors[i];
      iUp = i;
    } else if (!canIncrease(i) && errors[i] > bLow) {
      bLow = errors[i];
      iLow = i;
    }
  }

  private double computeOutput(int i) {
    double sum = 0;
    for (int k = matrix.rowStarts[kernel.rows[i]]; k < matrix.rowStarts[kernel.rows[i] + 1]; k++) {
      sum += w[matrix.columns[k]] * matrix.values[k];
    }
    return sum;
  }

  private boolean takeStep(int i1, int i2) {
    double s = y[i1] * y[i2];
    double lower = Math.max(0,
        s < 0 ? alpha[i2] - alpha[i1] : alpha[i1] + alpha[i2] - upperBound[i1]);
    double upper = Math.min(upperBound[i2],
        s < 0 ? upperBound[i1] + alpha[i2] - alpha[i1] : alpha[i1] + alpha[i2]);
    if (i1 == i2 || lower >= upper) {
      return false;
    }
    kernel.assignSlot(i1);
    kernel.assignSlot(i2);
    double[] kernel2 = kernel.getRow(i2, i1);
    double[] kernel1 = kernel.getRow(i1, i2);
    double eta = 2 * kernel1[slots[i2]] - kernel1[slots[i1]] - kernel2[slots[i2]];
    double a2;
    if (eta < 0) {
      a2 = alpha[i2] - y[i2] * (errors[i1] - errors[i2]) / eta;
      a2 = a2 < lower ? lower : a2 > upper ? upper : a2;
    } else {
      // Identical examples: the objective is linear, so its optimum is at one end of the segment.
      double objectiveGain = y[i2] * (computeOutput(i1) - y[i1] - computeOutput(i2) + y[i2])
          * (upper - lower);
      a2 = objectiveGain > EPSILON ? upper : objectiveGain < -EPSILON ? lower : alpha[i2];
    }
    if (Math.abs(a2 - alpha[i2]) < EPSILON * (a2 + alpha[i2] + EPSILON)) {
      return false;
    }
    a2 = clipToBounds(a2, upperBound[i2]);
    double delta1 = setAlpha(i1, clipToBounds(alpha[i1] + s * (alpha[i2] - a2), upperBound[i1]));
    double delta2 = setAlpha(i2, a2);
    updateErrors(i1, i2, delta1, delta2, kernel1, kernel2);
    return true;
  }

  private static double clipToBounds(double value, double upperBound) {
    return value > upperBound ? upperBound : value <= ZERO_THRESHOLD * upperBound ? 0 : value;
  }

  /** Sets alpha[i], and updates w and nonBound. Returns y[i] times the change in alpha[i]. */
  private double setAlpha(int i, double value) {
    double delta = y[i] * (value - alpha[i]);
    boolean wasNonBound = isNonBound(i);
    alpha[i] = value;
    if (isNonBound(i) && !wasNonBound) {
      nonBound[nonBoundCount++] = i;
    } else if (wasNonBound && !isNonBound(i)) {
      int index = 0;
      while (nonBound[index] != i) {
        index++;
      }
      System.arraycopy(nonBound, index + 1, nonBound, index, --nonBoundCount - index);
    }
    for (int k = matrix.rowStarts[kernel.rows[i]]; k < matrix.rowStarts[kernel.rows[i] + 1]; k++) {
      w[matrix.columns[k]] += delta * matrix.values[k];
    }
    return delta;
  }

  private void updateErrors(int i1, int i2, double delta1, double delta2, double[] kernel1,
      double[] kernel2) {
    double minError = Double.MAX_VALUE;
    double maxError = -Double.MAX_VALUE;
    int minRow = -1;
    int maxRow = -1;
    for (int index = nonBoundCount - 1; index >= 0; index--) {
      int i = nonBound[index];
      double updated = errors[i] += delta1 * kernel1[slots[i]] + delta2 * kernel2[slots[i]];
      if (updated < minError) {
        minError = updated;
        minRow = i;
      }
      if (updated > maxError) {
        maxError = updated;
        maxRow = i;
      }
    }
    bUp = minError;
    bLow = maxError;
    iUp = minRow;
    iLow = maxRow;
    for (int i : new int[] {i1, i2}) {
      if (!isNonBound(i)) {
        errors[i] += delta1 * kernel1[slots[i]] + delta2 * kernel2[slots[i]];
        updateThresholds(i);
      }
    }
  }
}
