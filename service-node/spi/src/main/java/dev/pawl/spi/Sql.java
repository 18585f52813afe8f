package dev.pawl.spi;

import java.util.regex.Pattern;

/** SQL as the user wrote it, with any {@code $$NAME} still in it. */
public record Sql(String text, Place place) {
    public static final Pattern VARIABLE = Pattern.compile("\\$\\$([A-Za-z_]\\w*)");

    /**
     * Finds strings, quoted names and comments, in which nothing is replaced; a {@code $$NAME}, with the name as group
     * 1; and what may be a built-in value such as {@code $PMWorkflowRunId}, with the name as group 2.
     */
    public static final Pattern PART = Pattern.compile(
            "(?s)'[^']*+'|\"[^\"]*+\"|--[^\\n]*+|/\\*.*?\\*/|" + VARIABLE.pattern() + "|\\$([A-Za-z]\\w*)");
}
