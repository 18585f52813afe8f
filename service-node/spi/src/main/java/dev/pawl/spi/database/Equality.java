package dev.pawl.spi.database;

import java.util.UUID;
import java.util.regex.Pattern;

/** Which different texts a column takes for the same value. */
public enum Equality {
    /** None. */
    EXACT,
    /** Those that differ only in blanks at the end. */
    PADDED,
    /** Of printable ASCII, at most those that differ in letter case or in blanks at the end. */
    FOLDED,
    /** Of UUIDs in their usual form, those that differ in letter case. */
    UUID,
    /** Only the database can say. */
    OWN;

    private static final Pattern USUAL_UUID = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    /** Two plain texts are different values if they differ in more than letter case and blanks at the end. */
    public boolean isPlain(String text) {
        return switch (this) {
            case EXACT, PADDED -> true;
            case FOLDED -> text.chars().allMatch(character -> character >= ' ' && character <= '~');
            case UUID -> USUAL_UUID.matcher(text).matches();
            case OWN -> false;
        };
    }
}
