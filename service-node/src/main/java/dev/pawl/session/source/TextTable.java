package dev.pawl.session.source;

import dev.pawl.definition.Layout;
import dev.pawl.session.rows.Field;
import dev.pawl.session.rows.SessionException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a text file when its first row is read.
 *
 * @param header its fields as they were written; empty if it has none
 * @param emptyRows null where neither the layout nor the file says what they are
 * @param needsRow nothing else shows that the file was written, so that without a row it is an error
 */
record TextTable(
        String file,
        List<String> header,
        List<Field> fields,
        Layout layout,
        Layout.@Nullable EmptyRows emptyRows,
        boolean needsRow) {
    static SessionException empty(String file) {
        return new SessionException(
                file + " is empty, or ends before its rows could start; if that is normal, set allow-empty: true");
    }
}
