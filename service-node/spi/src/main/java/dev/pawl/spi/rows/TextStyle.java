package dev.pawl.spi.rows;

import java.time.ZoneId;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/**
 * How numbers and dates are spelled in a file.
 *
 * @param thousandsSeparator empty for none
 * @param dates null for ISO 8601
 * @param zone of the times that name none
 */
public record TextStyle(
        char decimalSeparator,
        String thousandsSeparator,
        @Nullable DatePattern dates,
        ZoneId zone) {
    public static final TextStyle PLAIN = in(ZoneOffset.UTC);

    public static TextStyle in(ZoneId zone) {
        return new TextStyle('.', "", null, zone);
    }
}
