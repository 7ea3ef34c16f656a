"""Build the Java objects of a Weka model that takes raw text. Call inside `guard_java_calls`."""
