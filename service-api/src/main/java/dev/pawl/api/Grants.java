package dev.pawl.api;

import dev.pawl.v1.Grant;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Role;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Roles as people write them. */
public final class Grants {
    private static final Pattern WRITTEN = Pattern.compile("(?i)(viewer|operator|developer|admin)(?::(.+))?");

    private Grants() {}

    public static Grant parse(String text) {
        Matcher parts = WRITTEN.matcher(text);
        if (!parts.matches()) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    text + " is not a role; write viewer, operator, developer or admin, or ROLE:FOLDER");
        }
        return Grant.newBuilder()
                .setRole(Role.valueOf(parts.group(1).toUpperCase(Locale.ROOT)))
                .setFolder(Objects.requireNonNullElse(parts.group(2), ""))
                .build();
    }
}
