package dev.pawl.expression;

import java.util.Collection;
import java.util.Locale;

/** Finds the name that a user probably meant. */
public final class Spelling {
    private static final int MAX_COMPARED = 2_000;
    private static final int MAX_LISTED = 60;

    private Spelling() {}

    /** The end of a message about an unknown name: the nearest known one, or a short list of them, or nothing. */
    public static String hint(String unknown, Collection<String> known) {
        String typed = plain(unknown);
        String nearest = null;
        int least = Math.min(3, Math.max(1, typed.length() / 3)) + 1;
        for (String candidate : known.stream().limit(MAX_COMPARED).toList()) {
            if (Math.abs(plain(candidate).length() - typed.length()) < least) {
                int distance = distance(typed, plain(candidate));
                if (distance < least) {
                    least = distance;
                    nearest = candidate;
                }
            }
        }
        if (nearest != null) {
            return "; did you mean " + nearest + "?";
        }
        return known.isEmpty() || known.size() > MAX_LISTED ? "" : "; choose from " + String.join(", ", known);
    }

    private static String plain(String name) {
        return name.substring(0, Math.min(name.length(), 200))
                .toLowerCase(Locale.ROOT)
                .replace('_', '-');
    }

    /** Edits between the two, where swapping neighbours is one edit. */
    private static int distance(String left, String right) {
        int[][] cost = new int[left.length() + 1][right.length() + 1];
        for (int i = 0; i <= left.length(); i++) {
            for (int j = 0; j <= right.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                    continue;
                }
                int replace = cost[i - 1][j - 1] + (left.charAt(i - 1) == right.charAt(j - 1) ? 0 : 1);
                cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
                if (i > 1
                        && j > 1
                        && left.charAt(i - 1) == right.charAt(j - 2)
                        && left.charAt(i - 2) == right.charAt(j - 1)) {
                    cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
                }
            }
        }
        return cost[left.length()][right.length()];
    }
}
