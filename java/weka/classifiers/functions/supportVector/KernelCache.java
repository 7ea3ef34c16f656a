package weka.classifiers.functions.supportVector;

import java.util.ArrayDeque;
import java.util.Arrays;
import weka.core.CsrDataset;

/**
 * The linear kernel of the examples of two classes. Only examples that take part in an SMO step get
 * a slot in the kernel matrix. Dot products within a class are reused across class pairs.
 */
final class KernelCache {
  private final CsrDataset matrix;
  private final int[][] rowsByClass;
  /** Per class: the columns that occur in it, ascending, and their document frequencies. */
  final int[][] columns;
  private final int[][] documentFrequencies;
  /** Per matrix row: its dot products with its entire class; null if over the memory budget. */
  private final double[][] withinClass;

  // The current class pair. Its examples are indexed through the first class, then the second.
  int[] rows;
  int firstClassSize;
  /** Per example: its slot, which is its index within a kernel row, or -1. */
  int[] slots;
  private int[] examples;
  private int slotCount;
  private final InvertedIndex[] indexes = new InvertedIndex[2];
  // Per slot: the kernel row, and the length of its valid prefix. All pairs reuse the arrays.
  private final double[][] kernelRows;
  private int[] validLengths;
  private final ArrayDeque<Integer> evictionQueue = new ArrayDeque<>();
  private long freeCapacity;

  KernelCache(CsrDataset matrix, int[][] rowsByClass, long bytes) {
    this.matrix = matrix;
    this.rowsByClass = rowsByClass;
    columns = new int[rowsByClass.length][];
    documentFrequencies = new int[rowsByClass.length][];
    int capacity = 0;
    for (int label = 0; label < rowsByClass.length; label++) {
      capacity = Math.max(capacity, countColumns(label));
    }
    indexes[0] = new InvertedIndex(matrix, capacity);
    indexes[1] = new InvertedIndex(matrix, capacity);
    withinClass = new double[matrix.labels.length][];
    long remaining = bytes / Double.BYTES;
    for (int label = 0; rowsByClass.length > 2 && label < rowsByClass.length; label++) {
      long required = (long) rowsByClass[label].length * rowsByClass[label].length;
      if (remaining - required >= bytes / Double.BYTES / 2) {
        remaining -= required;
        computeWithinClass(label);
      }
    }
    freeCapacity = remaining;
    kernelRows = new double[matrix.labels.length][];
  }

  private int countColumns(int label) {
    int[] columnCounts = new int[matrix.columnCount];
    int[] present = new int[matrix.columnCount];
    int distinctCount = 0;
    int nonzeroCount = 0;
    for (int row : rowsByClass[label]) {
      for (int k = matrix.rowStarts[row]; k < matrix.rowStarts[row + 1]; k++, nonzeroCount++) {
        if (columnCounts[matrix.columns[k]]++ == 0) {
          present[distinctCount++] = matrix.columns[k];
        }
      }
    }
    columns[label] = Arrays.copyOf(present, distinctCount);
    Arrays.sort(columns[label]);
    documentFrequencies[label] = new int[distinctCount];
    for (int k = 0; k < distinctCount; k++) {
      documentFrequencies[label][k] = columnCounts[columns[label][k]];
    }
    return nonzeroCount;
  }

  private void computeWithinClass(int label) {
    int[] classRows = rowsByClass[label];
    indexes[0].reset(columns[label], documentFrequencies[label]);
    for (int m = 0; m < classRows.length; m++) {
      indexes[0].addRow(classRows[m], m);
      withinClass[classRows[m]] = new double[classRows.length];
      indexes[0].addDotProducts(classRows[m], withinClass[classRows[m]]);
      for (int earlier = 0; earlier < m; earlier++) {
        withinClass[classRows[earlier]][m] = withinClass[classRows[m]][earlier];
      }
    }
  }

  void selectPair(int first, int second) {
    indexes[0].reset(columns[first], documentFrequencies[first]);
    indexes[1].reset(columns[second], documentFrequencies[second]);
    firstClassSize = rowsByClass[first].length;
    rows = Arrays.copyOf(rowsByClass[first], firstClassSize + rowsByClass[second].length);
    System.arraycopy(rowsByClass[second], 0, rows, firstClassSize, rowsByClass[second].length);
    slots = new int[rows.length];
    Arrays.fill(slots, -1);
    examples = new int[rows.length];
    validLengths = new int[rows.length];
    slotCount = 0;
  }

  void assignSlot(int example) {
    if (slots[example] < 0) {
      examples[slotCount] = example;
      indexes[example < firstClassSize ? 0 : 1].addRow(rows[example], slotCount);
      slots[example] = slotCount++;
    }
  }

  /** Returns the kernel row of an example that has a slot. The row of partner is not evicted. */
  double[] getRow(int example, int partner) {
    int slot = slots[example];
    if (validLengths[slot] == slotCount) {
      return kernelRows[slot];
    }
    if (kernelRows[slot] == null || kernelRows[slot].length < slotCount) {
      growRow(slot, slots[partner]);
    }
    double[] products = kernelRows[slot];
    // The kernel is symmetric, so the rows of later slots may contain the missing entries.
    int next = validLengths[slot];
    for (; next < slotCount && validLengths[next] > slot; next++) {
      products[next] = kernelRows[next][slot];
    }
    if (next < slotCount) {
      computeRow(example, products);
    }
    validLengths[slot] = slotCount;
    return products;
  }

  private void growRow(int slot, int pinnedSlot) {
    int size = Math.min(rows.length, 2 * slotCount + 32);
    double[] larger = null;
    while (larger == null && freeCapacity < size && evictionQueue.size() > 2) {
      int oldest = evictionQueue.remove();
      if (oldest == pinnedSlot) {
        evictionQueue.add(oldest);
        continue;
      }
      // Reusing an evicted array prevents garbage from accumulating up to the heap limit.
      larger = kernelRows[oldest].length >= slotCount ? kernelRows[oldest] : null;
      freeCapacity += kernelRows[oldest].length;
      kernelRows[oldest] = null;
      if (oldest < slotCount) {
        validLengths[oldest] = 0;
      }
    }
    larger = larger == null ? new double[size] : larger;
    if (kernelRows[slot] == null) {
      evictionQueue.add(slot);
    } else {
      System.arraycopy(kernelRows[slot], 0, larger, 0, validLengths[slot]);
      freeCapacity += kernelRows[slot].length;
    }
    freeCapacity -= larger.length;
    kernelRows[slot] = larger;
  }

  private void computeRow(int example, double[] products) {
    int row = rows[example];
    int side = example < firstClassSize ? 0 : 1;
    if (withinClass[row] == null) {
      Arrays.fill(products, 0, slotCount, 0);
      indexes[side].addDotProducts(row, products);
    } else {
      double[] classProducts = withinClass[row];
      for (int slot = 0; slot < slotCount; slot++) {
        int offset = examples[slot] - side * firstClassSize;
        products[slot] = offset >= 0 && offset < classProducts.length ? classProducts[offset] : 0;
      }
    }
    indexes[1 - side].addDotProducts(row, products);
  }
}
