package weka.classifiers;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.LockSupport;
import weka.attributeSelection.AttributeSelection;
import weka.core.Instances;
import weka.core.SerializationHelper;

/** Runs one task on a thread that Python can interrupt, with a stack that fits any tree. */
public final class TaskThread extends Thread {
  private static final long STACK_BYTES = 512L << 20;
  /** Threads spawned by a task inherit this group. */
  private static final ThreadGroup GROUP = new ThreadGroup("wekafs");
  /** Java calls childValue whenever a task spawns a thread. That blocks once Python is exiting. */
  private static final ThreadLocal<TaskThread> CURRENT_TASK = new InheritableThreadLocal<>() {
    @Override
    protected TaskThread childValue(TaskThread parent) {
      parent.hasSpawnedThreads = true;
      while (exiting) {
        LockSupport.park();
      }
      return parent;
    }
  };
  private static volatile boolean exiting;

  private Callable<?> task;
  private volatile boolean hasSpawnedThreads;
  public volatile Object result;
  public volatile Throwable failure;

  public TaskThread(Callable<?> task) {
    super(GROUP, null, "wekafs", STACK_BYTES);
    this.task = task;
    setDaemon(true);
  }

  @Override
  public void run() {
    try {
      CURRENT_TASK.set(this);
      result = task.call();
    } catch (Throwable throwable) {
      failure = throwable;
    } finally {
      task = null;
    }
  }

  /** Returns whether the task has finished. The timeout lets Python check for Ctrl-C. */
  public boolean pollCompletion() {
    try {
      join(100);
    } catch (InterruptedException ignored) {
      // Python polls again. An exception would make JPype build classes without the lock.
    }
    return !isAlive();
  }

  /**
   * Returns whether JVM shutdown would wait for Weka. Its pool threads are not daemons, and an
   * interrupted fit never shuts down its pool.
   */
  public static boolean wouldDelayExit() {
    exiting = true;
    for (Thread thread : getAllStackTraces().keySet()) {
      if (thread instanceof TaskThread ? ((TaskThread) thread).hasSpawnedThreads
          : thread.getThreadGroup() == GROUP && !thread.isDaemon()) {
        return true;
      }
    }
    return false;
  }

  public static void throwIfInterrupted() {
    if (Thread.currentThread().isInterrupted()) {
      throw new CancellationException("Interrupted");
    }
  }

  public static Callable<Object> fitTask(Classifier classifier, Instances data) {
    return () -> {
      classifier.buildClassifier(data);
      return classifier;
    };
  }

  public static Callable<Object> selectTask(AttributeSelection selection, Instances data) {
    return () -> {
      selection.SelectAttributes(data);
      return selection;
    };
  }

  public static Callable<Object> describeTask(Classifier classifier) {
    return classifier::toString;
  }

  public static Callable<Object> serializeTask(Object[] objects) {
    return () -> {
      ByteArrayOutputStream serialized = new ByteArrayOutputStream();
      SerializationHelper.writeAll(serialized, objects);
      return serialized.toByteArray();
    };
  }

  public static Callable<Object> deserializeTask(byte[] serialized) {
    return () -> SerializationHelper.read(new ByteArrayInputStream(serialized));
  }

  /** The task returns the rows' class distributions, flattened in row-major order. */
  public static Callable<Object> predictTask(Classifier classifier, Instances data) {
    return () -> {
      int classCount = data.numClasses();
      double[] distributions = new double[Math.multiplyExact(data.size(), classCount)];
      for (int row = 0; row < data.size(); row++) {
        throwIfInterrupted();
        double[] distribution = classifier.distributionForInstance(data.get(row));
        System.arraycopy(distribution, 0, distributions, row * classCount, classCount);
      }
      return distributions;
    };
  }
}
