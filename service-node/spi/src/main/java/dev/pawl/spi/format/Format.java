package dev.pawl.spi.format;

import dev.pawl.spi.Connector;
import dev.pawl.spi.Key;
import dev.pawl.spi.rows.Field;
import java.util.List;
import java.util.Optional;

/**
 * Makes rows of bytes, and bytes of rows. Where the bytes are, their compression and the keeping of rejects are not its
 * business. A reader must fail for a file that is cut short, wherever the format can show that.
 */
public interface Format extends Connector {
    /** For messages, such as "CSV". */
    default String title() {
        return name();
    }

    /** Those that choose it where no {@code format} is given: in lower case, with no dot. */
    List<String> extensions();

    /** Whether it is the one for files whose names say nothing. */
    default boolean isDefault() {
        return false;
    }

    /** Those that a source may have, beside the {@link StyleKeys}. Any other that asks for something is refused. */
    default List<Key<?>> sourceKeys() {
        return List.of();
    }

    default List<Key<?>> targetKeys() {
        return List.of();
    }

    /** Those that a declared column may have, beside its type. */
    default List<Key<?>> columnKeys() {
        return List.of();
    }

    /** What else is wrong with a source or, if it is {@code written}, a target. The path may still have parameters. */
    default List<String> faults(String path, Layout layout, boolean written) {
        return List.of();
    }

    /** Whether any one file shows the columns and types of all, so that partitions can read them apart. */
    default boolean showsColumnsAlone() {
        return false;
    }

    /** Whether a file stores each column's type, which must then not depend on the values of a run. */
    default boolean storesTypes() {
        return false;
    }

    /** Whether it reads a {@link RecordKind}. */
    default boolean readsKinds() {
        return false;
    }

    /** Those of its keys that each kind of record may have for itself. */
    default List<Key<?>> kindKeys() {
        return List.of();
    }

    /** Whether it writes a target's {@link Frame}. */
    default boolean writesFrames() {
        return false;
    }

    /** Whether its writer can take the old file, for an append. */
    default boolean appends() {
        return true;
    }

    default boolean isCompressedInside() {
        return false;
    }

    /**
     * Why rows cannot be added to such a file by writing at its end, as in "Parquet does not allow"; empty if they can.
     */
    default Optional<String> whyCannotGrow(FileName name, Layout layout) {
        return Optional.of(title() + " does not allow");
    }

    /** For those of one source's files that have this format. */
    FormatReader reader(SourceSpec source);

    /** @param fields of the rows; none if there was no input to show any */
    FormatWriter writer(TargetSpec target, List<Field> fields);
}
