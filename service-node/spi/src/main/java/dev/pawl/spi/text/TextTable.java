package dev.pawl.spi.text;

import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.rows.Field;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is known of a text file when its first row is read.
 *
 * @param header its fields as they were written; empty if it has none
 * @param emptyRows null where neither the layout nor the file says what they are
 * @param needsRow nothing else shows that the file was written, so that without a row it is an error
 * @param splitsSurely whether the layout says where fields end, so that even one column's may have empty ones after it
 * */
public record TextTable(
        String file,
        List<String> header,
        List<Field> fields,
        TextLayout layout,
        TextLayout.@Nullable EmptyRows emptyRows,
        boolean needsRow,
        boolean splitsSurely) {
    /**
     * For a file that does not name its columns.
     *
     * @param hasHead whether the lines above the rows were there, which shows that the file was written
     */
    public static TextTable byPosition(
            SourceSpec source, String file, List<Field> fields, boolean hasHead, boolean splitsSurely) {
        TextLayout layout = new TextLayout(source.layout());
        return new TextTable(
                file,
                List.of(),
                fields,
                layout,
                layout.emptyRows(),
                !hasHead && !source.allowsEmpty() && !layout.takesAnything(),
                splitsSurely);
    }
}
