package dev.pawl.spi.text;

import dev.pawl.spi.SessionException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Pattern;

/** Knows by their first bytes the files that would otherwise be misread as text, or blamed on their encoding. */
public final class Signatures {
    public static final int BYTES = 512;

    private static final String UNPACK = ", which Pawl does not unpack; unpack it with a command task first";
    private static final String NAMED = ", which Pawl unpacks if the name ends in ";
    private static final String EXPORT = ", which Pawl does not read; export it as CSV";

    private record Signature(Pattern start, String meaning) {
        Signature(String start, String meaning) {
            this(Pattern.compile(start, Pattern.DOTALL), meaning);
        }
    }

    private static final List<Signature> BINARY = List.of(
            new Signature("\\x1F\\x8B", "gzip" + NAMED + ".gz"),
            new Signature("BZh[1-9](1AY&SY|\\x17rE8P)", "bzip2" + NAMED + ".bz2"),
            new Signature("\\xFD7zXZ\\x00", "xz" + UNPACK),
            new Signature("\\x28\\xB5\\x2F\\xFD", "Zstandard" + NAMED + ".zst"),
            new Signature("\\x04\\x22\\x4D\\x18", "LZ4" + UNPACK),
            new Signature("\\x1F\\x9D", "packed by compress" + UNPACK),
            new Signature("7z\\xBC\\xAF\\x27\\x1C|Rar!\\x1A\\x07|.{257}ustar(\\x00|  \\x00)", "an archive" + UNPACK),
            new Signature(
                    "PK(\\x03\\x04|\\x05\\x06)",
                    "a zip archive or an Excel workbook; end its name in .zip, or set format: excel"),
            new Signature(
                    "-----BEGIN PGP |(\\x84.|\\x85..|\\xC1..?)\\x03|(\\x8C|\\xC3)[\\x04-\\x2E]\\x04[\\x01-\\x0D]",
                    "encrypted or signed with PGP; set pgp: {key-file: FILE}"),
            new Signature(
                    "age-encryption\\.org/|Salted__",
                    "encrypted, which Pawl does not undo; decrypt it with a command task first"),
            new Signature("PAR1\\x15", "Parquet; set format: parquet"),
            new Signature(
                    "\\xD0\\xCF\\x11\\xE0",
                    "an Excel workbook of the old kind, or with a password; save it as .xlsx, with none"),
            new Signature("%PDF-\\d", "a PDF document" + EXPORT),
            new Signature("SQLite format 3\\x00", "a SQLite database; read it through a connection"),
            new Signature("Obj\\x01|ORC[\\x00-\\x08\\x0B\\x11]|ARROW1\\x00", "Avro, ORC or Arrow" + EXPORT));

    private static final List<Signature> TEXT = List.of(
            new Signature(
                    "(?i)\\s*<(\\?xml|!doctype|html|\\w[\\w:.-]*( [^<>]*)?>\\s*<)",
                    "XML or HTML; set format: xml, or to read its lines as they are, set format: csv"),
            new Signature(
                    "\\s*(\\[\\s*)?\\{\\s*\"[^\"]*\"\\s*:|\\s*\\[\\s*]\\s*$",
                    "JSON, though its name does not say so; set format: json"));

    private Signatures() {}

    /** @param start as it is stored */
    public static void requireText(byte[] start, String file) {
        refuse(BINARY, start, file);
    }

    /** For a file that should be a workbook. */
    public static void requireZip(byte[] start, String file) {
        if (start.length < 2 || start[0] != 'P' || start[1] != 'K') {
            refuse(BINARY, start, file);
            throw new SessionException(file
                    + " is no .xlsx workbook, whatever its name; if it is text, set its format, such as format: csv");
        }
    }

    /** @param start in UTF-8 */
    public static void requireDelimited(byte[] start, String file) {
        refuse(TEXT, start, file);
    }

    private static void refuse(List<Signature> signatures, byte[] start, String file) {
        String bytes = new String(start, StandardCharsets.ISO_8859_1);
        for (Signature signature : signatures) {
            if (signature.start().matcher(bytes).lookingAt()) {
                throw new SessionException(file + " is " + signature.meaning());
            }
        }
    }
}
