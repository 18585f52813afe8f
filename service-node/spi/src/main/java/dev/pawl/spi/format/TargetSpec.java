package dev.pawl.spi.format;

import dev.pawl.spi.Host;
import dev.pawl.spi.Place;
import dev.pawl.spi.rows.TextStyle;

/**
 * What a format is told of a target.
 *
 * @param name of its file, as the user would write it */
public record TargetSpec(
        Host host, Place place, String name, FileName fileName, Layout layout, Frame frame, SqlEngine.Starter engines) {
    public TextStyle style() {
        return StyleKeys.style(layout, host.zone());
    }
}
