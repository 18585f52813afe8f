package dev.pawl.spi.format;

import dev.pawl.spi.Host;
import dev.pawl.spi.Place;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.TextStyle;
import java.util.List;

/**
 * What a format is told of a source.
 *
 * @param files those of this format that will be opened
 * @param all those of this format in the whole source, of which other partitions may read some
 * @param mixed whether the source has files of other formats too
 * @param allowsEmpty whether a file with no rows is no error
 */
public record SourceSpec(
        Host host,
        Place place,
        Layout layout,
        SourceColumns columns,
        List<InputFile> files,
        List<InputFile> all,
        boolean mixed,
        boolean allowsEmpty,
        RejectSink rejects,
        SqlEngine.Starter engines) {
    public TextStyle style() {
        return StyleKeys.style(layout, host.zone());
    }
}
