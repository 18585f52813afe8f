package dev.pawl.spi.format;

import dev.pawl.spi.Given;
import dev.pawl.spi.Key;
import dev.pawl.spi.rows.DatePattern;
import dev.pawl.spi.rows.TextStyle;
import java.time.ZoneId;
import java.util.List;

/** How numbers and dates are spelled in a file. They serve every source, since text may get its type later. */
public final class StyleKeys {
    public static final Key<String> DATE_FORMAT = Key.text("date-format", "Such as DD/MM/YYYY.");
    public static final Key<String> DECIMAL_SEPARATOR = Key.word(
                    "decimal-separator", "The mark before the fraction.", ".", ",")
            .neutralIf("."::equals);
    public static final Key<String> THOUSANDS_SEPARATOR = Key.text(
                    "thousands-separator", "The mark between groups of digits.")
            .readBy(Given::textOrEmpty)
            .neutralIf(String::isEmpty);
    public static final List<Key<?>> ALL = List.of(DATE_FORMAT, DECIMAL_SEPARATOR, THOUSANDS_SEPARATOR);

    private StyleKeys() {}

    public static TextStyle style(Layout layout, ZoneId zone) {
        return new TextStyle(
                layout.get(DECIMAL_SEPARATOR).orElse(".").charAt(0),
                layout.get(THOUSANDS_SEPARATOR).orElse(""),
                layout.get(DATE_FORMAT).map(DatePattern::new).orElse(null),
                zone);
    }
}
