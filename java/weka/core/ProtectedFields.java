package weka.core;

import java.lang.reflect.Field;

/**
 * Reflective access to Weka's protected fields. An installed Weka package has its own class loader,
 * so it is in another runtime package than Weka's classes, where direct access is an error.
 */
public final class ProtectedFields {
  private ProtectedFields() {}

  public static Field find(Class<?> declaringClass, String name) {
    try {
      Field field = declaringClass.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException error) {
      throw new IllegalStateException("wekafs.jar needs Weka 3.8 or 3.9.", error);
    }
  }
}
