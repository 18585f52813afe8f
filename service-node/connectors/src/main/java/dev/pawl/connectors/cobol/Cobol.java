package dev.pawl.connectors.cobol;

import dev.pawl.spi.Key;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.Format;
import dev.pawl.spi.format.FormatReader;
import dev.pawl.spi.format.FormatWriter;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.format.SourceSpec;
import dev.pawl.spi.format.TargetSpec;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.text.TextLayout;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;

/** Records as a COBOL program writes them, on a mainframe or elsewhere. They are only read. */
public final class Cobol implements Format {
    enum RecordFormat {
        FIXED,
        /** Each record has its length before it. */
        VARIABLE,
        LINES
    }

    static final Key<String> COPYBOOK = Key.text("copybook", "The file that describes a COBOL record, or its lines.");
    static final Key<RecordFormat> RECORD_FORMAT =
            Key.choice("record-format", "What shows where a COBOL record ends; fixed by default.", RecordFormat.class);
    static final Key<Integer> RECORD_LENGTH = TextLayout.RECORD_LENGTH;
    static final Key<String> BINARY_SIZE = Key.word(
            "binary-size",
            "The bytes of COMP items: 2-4-8 as IBM has them, or 1-2-4-8 as GnuCOBOL.",
            "2-4-8",
            "1-2-4-8");
    static final Key<String> BYTE_ORDER =
            Key.word("byte-order", "Of COMP-5 and floating items, in a file that is not EBCDIC.", "big", "little");
    static final Key<Map<String, String>> REDEFINES =
            Key.settings("redefines", "For items that share their bytes, when each applies, as in TYPE = D.");

    static final Key<String> NULL_CHARACTER =
            Key.text("null-character", "Stands in a COBOL number that is NULL, in place of its digits.");

    @Override
    public String name() {
        return "cobol";
    }

    @Override
    public String title() {
        return "COBOL";
    }

    @Override
    public List<String> extensions() {
        return List.of();
    }

    @Override
    public List<Key<?>> sourceKeys() {
        return List.of(
                COPYBOOK,
                TextLayout.ENCODING,
                RECORD_FORMAT,
                RECORD_LENGTH,
                BINARY_SIZE,
                BYTE_ORDER,
                REDEFINES,
                NULL_CHARACTER);
    }

    @Override
    public List<String> faults(String path, Layout layout, boolean written) {
        Charset charset = new TextLayout(layout).charset();
        if (written) {
            return List.of(
                    "COBOL records are only read; for a file of text fields, write format: fixed with its encoding");
        } else if (layout.get(COPYBOOK).isEmpty()) {
            return List.of("format: cobol needs its copybook");
        } else if (layout.get(NULL_CHARACTER).filter(mark -> mark.length() != 1).isPresent()) {
            return List.of("null-character must be one character");
        } else if (!charset.canEncode() || " ".getBytes(charset).length != 1) {
            return List.of("COBOL records cannot be in " + charset + "; name their code page, such as IBM037");
        }
        return layout.get(RECORD_LENGTH).isPresent()
                        && layout.get(RECORD_FORMAT).orElse(RecordFormat.FIXED) != RecordFormat.FIXED
                ? List.of("record-length is for record-format: fixed")
                : List.of();
    }

    @Override
    public boolean showsColumnsAlone() {
        return true;
    }

    @Override
    public FormatReader reader(SourceSpec source) {
        return new CobolReader(source);
    }

    @Override
    public FormatWriter writer(TargetSpec target, List<Field> fields) {
        throw new SessionException(target.place() + ": "
                + faults(target.name(), target.layout(), true).get(0));
    }
}
