package dev.pawl.session.target;

import dev.pawl.definition.FileName;
import dev.pawl.definition.Layout;
import dev.pawl.definition.Target;
import dev.pawl.session.context.Context;
import dev.pawl.session.rows.Batch;
import dev.pawl.session.rows.ColumnStyles;
import dev.pawl.session.rows.RejectSink;
import dev.pawl.session.rows.RowStream;
import dev.pawl.session.rows.SessionException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/**
 * Rows as they would stand in a file that grows at its end.
 *
 * @param header what the file starts with; may be empty
 */
public record FileLines(byte[] header, byte[] lines) {
    /** @throws SessionException unless rows can be added to this file by writing at its end */
    public static void checkCanGrow(Context context, Target.File target) {
        Path file = TargetPaths.of(context, target);
        Layout.Format format = FileName.of(file).format(target.layout());
        String encoding = target.layout().encoding();
        if (format == Layout.Format.PARQUET
                || (format == Layout.Format.JSON && !FileName.of(file).isJsonLines())
                || FileName.of(file).isGzip()
                || (encoding != null && "\n".getBytes(Charset.forName(encoding)).length > 1)) {
            throw new SessionException(target.place() + ": a real-time session adds lines to its file, which must be"
                    + " CSV, fixed width or .jsonl, not compressed, and not UTF-16");
        }
    }

    /** @param scratch a file that is overwritten */
    public static FileLines of(
            Context context, Target.File target, RowStream rows, ColumnStyles styles, RejectSink rejects, Path scratch)
            throws IOException {
        RowStream fitted = new FileTarget(context, target, 0).fit(rows, styles, rejects);
        FileContent content = new FileContent(context, target.layout(), context.path(target.path()));
        content.write(null, RowStream.of(fitted.fields(), List.<Batch>of()), scratch);
        byte[] header = Files.readAllBytes(scratch);
        content.write(null, fitted, scratch);
        byte[] whole = Files.readAllBytes(scratch);
        return new FileLines(header, Arrays.copyOfRange(whole, header.length, whole.length));
    }
}
