package dev.pawl.spi.rows;

import java.time.ZoneId;

/** How the text in each column of some rows is spelled, which is as in the file that it came from. */
public interface ColumnStyles {
    /** Of the times that name none. */
    ZoneId zone();

    /**
     * @param position of the column among the rows'; negative for one that they lack
     * @param wanted what the column is to become
     * @throws SessionException if the text may come from files that spell such values differently
     */
    TextStyle of(int position, Field wanted);

    static ColumnStyles all(TextStyle style) {
        return new ColumnStyles() {
            @Override
            public ZoneId zone() {
                return style.zone();
            }

            @Override
            public TextStyle of(int position, Field wanted) {
                return style;
            }
        };
    }
}
