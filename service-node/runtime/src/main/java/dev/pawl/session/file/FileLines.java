package dev.pawl.session.file;

import dev.pawl.definition.Target;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.FileName;
import dev.pawl.spi.format.Frame;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * Rows as they would stand in a file that grows at its end.
 *
 * @param header what the file starts with; may be empty
 */
public record FileLines(byte[] header, byte[] lines) {
    /** @throws SessionException unless rows can be added to this file by writing at its end */
    public static void checkCanGrow(SessionContext context, Target.File target) {
        FileTarget written = new FileTarget(context, target, 0);
        FileName name = written.file().fileName();
        (!name.wrappers().isEmpty()
                        ? Optional.of("compression does not allow")
                        : written.format().whyCannotGrow(name, target.layout()))
                .ifPresent(why -> {
                    throw new SessionException(
                            target.place() + ": a real-time session adds lines to its file, which " + why);
                });
    }

    /** @param scratch a file that is overwritten */
    public static FileLines of(
            SessionContext context,
            Target.File target,
            RowStream rows,
            ColumnStyles styles,
            RejectSink rejects,
            Path scratch)
            throws IOException {
        FileTarget content = new FileTarget(context, target, 0);
        RowStream fitted = content.fit(rows, styles, rejects);
        content.write(false, RowStream.of(fitted.fields(), List.<Batch>of()), Frame.NONE, scratch);
        byte[] header = Files.readAllBytes(scratch);
        content.write(false, fitted, Frame.NONE, scratch);
        byte[] whole = Files.readAllBytes(scratch);
        return new FileLines(header, Arrays.copyOfRange(whole, header.length, whole.length));
    }
}
