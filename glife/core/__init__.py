"""The vocabulary: rules, topologies, rectangles and patterns. Needs only numpy."""
