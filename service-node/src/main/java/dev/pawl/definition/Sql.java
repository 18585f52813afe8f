package dev.pawl.definition;

/** SQL as the user wrote it, with any {@code $$NAME} still in it. */
public record Sql(String text, Place place) {}
