package dev.pawl.connectors.excel;

import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Moments;
import java.time.LocalDate;

/** How a workbook counts its days. */
enum DayNumbers {
    /** Day 1 is 1 January 1900, and day 60 a 29 February that never was. */
    EXCEL_1900(LocalDate.of(1899, 12, 30)),
    /** LibreOffice has no such day, and so agrees with Excel only from March 1900 on. */
    CALC_1900(LocalDate.of(1899, 12, 30)),
    FROM_1904(LocalDate.of(1904, 1, 1));

    static final int FIRST_SURE_DAY = 61;
    private static final long MILLIS_PER_DAY = 86_400_000;
    private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
    private final long zero;

    DayNumbers(LocalDate zero) {
        this.zero = zero.toEpochDay();
    }

    /** A span of days, to the millisecond, which is as fine as a sheet keeps it. */
    static long micros(double days) {
        if (!(Math.abs(days) < LAST_DAY - FIRST_DAY)) {
            throw new BadValue("is shown as a date or time, but is none");
        }
        return Math.round(days * MILLIS_PER_DAY) * 1000;
    }

    /** In microseconds since 1970. */
    long moment(double number) {
        long micros = micros(number);
        long day = Math.floorDiv(micros, Moments.MICROS_PER_DAY);
        boolean early = this == EXCEL_1900 && day < FIRST_SURE_DAY;
        if ((early && (day < 1 || day == FIRST_SURE_DAY - 1)) || zero + day < FIRST_DAY || zero + day > LAST_DAY) {
            throw new BadValue("is shown as a date, but is no day of the calendar");
        }
        return micros + (zero + (early ? 1 : 0)) * Moments.MICROS_PER_DAY;
    }

    double number(long moment) {
        return (double) (moment - zero * Moments.MICROS_PER_DAY) / Moments.MICROS_PER_DAY;
    }
}
