package weka.classifiers.trees.j48;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import weka.core.ProtectedFields;

/** Creates Weka's tree nodes. Each has the header and the options of the one-leaf tree empty. */
public final class TreeNodes {
  private static final Field IS_LEAF = ProtectedFields.find(ClassifierTree.class, "m_isLeaf");
  private static final Field MODEL = ProtectedFields.find(ClassifierTree.class, "m_localModel");
  private static final Field CHILDREN = ProtectedFields.find(ClassifierTree.class, "m_sons");
  private static final Field THRESHOLD = ProtectedFields.find(C45Split.class, "m_splitPoint");
  private static final Field BRANCH_COUNT =
      ProtectedFields.find(ClassifierSplitModel.class, "m_numSubsets");
  private static final Field DISTRIBUTION =
      ProtectedFields.find(ClassifierSplitModel.class, "m_distribution");
  private static final List<Field> COPIED_FIELDS = new ArrayList<>();

  static {
    for (String name : List.of("m_toSelectModel", "m_train")) {
      COPIED_FIELDS.add(ProtectedFields.find(ClassifierTree.class, name));
    }
    for (String name : List.of("m_pruneTheTree", "m_CF", "m_subtreeRaising", "m_cleanup",
        "m_collapseTheTree")) {
      COPIED_FIELDS.add(ProtectedFields.find(C45PruneableClassifierTree.class, name));
    }
  }

  private TreeNodes() {}

  public static ClassifierTree makeLeaf(ClassifierTree empty, double[] classWeights)
      throws Exception {
    ClassifierTree node =
        makeNode(empty, new NoSplit(new Distribution(new double[][] {classWeights})));
    IS_LEAF.set(node, true);
    return node;
  }

  /** branchWeights has the class weights of left, and those of right. */
  public static ClassifierTree makeSplit(ClassifierTree empty, int column, double threshold,
      ClassifierTree left, ClassifierTree right, double[][] branchWeights) throws Exception {
    Distribution distribution = new Distribution(branchWeights);
    C45Split split = new C45Split(column, 0, distribution.total(), true);
    BRANCH_COUNT.set(split, 2);
    THRESHOLD.set(split, threshold);
    DISTRIBUTION.set(split, distribution);
    ClassifierTree node = makeNode(empty, split);
    CHILDREN.set(node, new ClassifierTree[] {left, right});
    return node;
  }

  private static ClassifierTree makeNode(ClassifierTree empty, ClassifierSplitModel model)
      throws Exception {
    ClassifierTree node = new C45PruneableClassifierTree(null, false, 0, false, false, false);
    for (Field field : COPIED_FIELDS) {
      field.set(node, field.get(empty));
    }
    MODEL.set(node, model);
    return node;
  }
}
