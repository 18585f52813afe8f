package dev.pawl.session.compare;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How two sets of rows differ. The counts are of rows.
 *
 * @param changed those with the same key and other values; 0 with no key
 * @param names of the columns, in the order of the examples' values
 */
public record Differences(
        long equal,
        long onlyLeft,
        long onlyRight,
        long changed,
        List<ColumnDifference> columns,
        List<String> names,
        List<List<@Nullable String>> onlyLeftExamples,
        List<List<@Nullable String>> onlyRightExamples) {
    /** Of the rows in which it differs, those counted under rounding, padding or case differ in nothing else. */
    public record ColumnDifference(
            String name, long rows, long rounding, long padding, long letterCase, List<Example> examples) {}

    /** @param key empty if rows have none */
    public record Example(
            List<@Nullable String> key,
            @Nullable String left,
            @Nullable String right) {}

    public boolean isEmpty() {
        return onlyLeft + onlyRight + changed == 0;
    }
}
