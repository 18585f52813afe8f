package dev.pawl.spi.rows;

import java.util.function.Consumer;
import java.util.function.Function;

/** What a table's column asks of its values beyond their {@link DataType}, where it would change others in silence. */
@FunctionalInterface
public interface ValueRule {
    ValueRule NONE = (values, row) -> {};

    /**
     * Looks at a value that is not NULL, and has the column's type.
     *
     * @throws BadValue if the column would not hold it as it is
     */
    void check(Column values, int row);

    /** The rule of a column of texts. */
    static ValueRule ofText(Consumer<String> check) {
        return (values, row) -> check.accept(values.text(row));
    }

    /** The rule of a column whose values have spellings of their own. It takes what it gave, and gives it again. */
    interface Reading extends ValueRule {
        /** Of the values that it gives. */
        DataType type();

        /**
         * Adds a value that is not NULL.
         *
         * @param converted gives the value alone in a column of another type, as it is converted with no rule
         */
        void read(Column from, int row, Function<DataType, Column> converted, Column into);

        @Override
        default void check(Column values, int row) {}
    }
}
