package weka.classifiers.functions.supportVector;

import weka.core.CsrDataset;

/**
 * An inverted index with capacity for the rows of one class, which are added incrementally. Dot
 * products are summed in column order, as in Weka, so that the rounding is identical.
 */
final class InvertedIndex {
  private final CsrDataset matrix;
  private final int[] starts;
  private final int[] ends;
  private final int[] slots;
  private final double[] values;
  private int[] activeColumns = {};

  InvertedIndex(CsrDataset matrix, int capacity) {
    this.matrix = matrix;
    starts = new int[matrix.columnCount];
    ends = new int[matrix.columnCount];
    slots = new int[capacity];
    values = new double[capacity];
  }

  /** Clears the index, and reserves counts[k] postings for columns[k]. */
  void reset(int[] columns, int[] counts) {
    for (int column : activeColumns) {
      ends[column] = starts[column];
    }
    activeColumns = columns;
    for (int k = 0, offset = 0; k < columns.length; offset += counts[k++]) {
      starts[columns[k]] = offset;
      ends[columns[k]] = offset;
    }
  }

  void addRow(int row, int slot) {
    for (int k = matrix.rowStarts[row]; k < matrix.rowStarts[row + 1]; k++) {
      int offset = ends[matrix.columns[k]]++;
      slots[offset] = slot;
      values[offset] = matrix.values[k];
    }
  }

  /** Adds the dot product of row with each indexed row to products, at the indexed row's slot. */
  void addDotProducts(int row, double[] products) {
    for (int k = matrix.rowStarts[row]; k < matrix.rowStarts[row + 1]; k++) {
      double value = matrix.values[k];
      for (int p = starts[matrix.columns[k]], end = ends[matrix.columns[k]]; p < end; p++) {
        products[slots[p]] += value * values[p];
      }
    }
  }
}
