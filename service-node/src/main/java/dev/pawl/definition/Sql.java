package dev.pawl.definition;

import java.util.regex.Pattern;

/** SQL as the user wrote it, with any {@code $$NAME} still in it. */
public record Sql(String text, Place place) {
    static final Pattern VARIABLE = Pattern.compile("\\$\\$([A-Za-z_]\\w*)");
}
