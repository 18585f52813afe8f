package dev.pawl.connectors.mariadb;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pawl.spi.SessionException;
import dev.pawl.spi.capture.Capture;
import dev.pawl.spi.capture.Capture.Table;
import dev.pawl.spi.database.Dialect;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Turns the bytes in a binary log into text. The server's character sets differ here and there from Java's of the same
 * name, so the server is asked: once for a set of single bytes, and otherwise for each value that is not ASCII.
 */
final class BinlogText {
    private final BinlogCapture capture;
    private final Map<String, String> alphabets = new HashMap<>();
    private final Map<Integer, String> characterSets = new HashMap<>();
    private final Map<List<Object>, String> labels = new HashMap<>();

    BinlogText(BinlogCapture capture) {
        this.capture = capture;
    }

    String decode(byte[] bytes, String characterSet) throws IOException {
        return switch (characterSet) {
            case "utf8", "utf8mb3", "utf8mb4" -> new String(bytes, UTF_8);
            case "utf16" -> new String(bytes, UTF_16BE);
            case "utf16le" -> new String(bytes, UTF_16LE);
            case "ucs2" -> fixedWidth(bytes, 2);
            case "utf32" -> fixedWidth(bytes, 4);
            case "big5", "cp932", "eucjpms", "euckr", "gb18030", "gb2312", "gbk", "sjis", "ujis" ->
                isAscii(bytes) ? new String(bytes, US_ASCII) : convert(bytes, characterSet);
            default -> singleBytes(bytes, characterSet);
        };
    }

    String statement(BinlogEvent.Statement statement) throws IOException {
        if (isAscii(statement.text()) || statement.characterSet() == 0) {
            return new String(statement.text(), UTF_8);
        }
        String known = characterSets.get(statement.characterSet());
        if (known == null) {
            // MariaDB's newer collations, which are all for Unicode, have no number in this table.
            known = capture.value("SELECT coalesce(max(nullif(character_set_name, 'binary')), 'utf8mb4') FROM"
                    + " information_schema.collations WHERE id = " + statement.characterSet());
            characterSets.put(statement.characterSet(), known);
        }
        return decode(statement.text(), known);
    }

    String address(byte[] bytes, String type) throws IOException {
        return capture.value("SELECT CAST(CAST(x'" + HexFormat.of().formatHex(bytes) + "' AS " + type + ") AS CHAR)");
    }

    /** A table's definition shows a character of four bytes in a label of an ENUM or SET as a question mark. */
    String label(Table table, BinlogColumn column, String shown, long number) throws IOException {
        if (shown.indexOf('?') < 0) {
            return shown;
        }
        List<Object> key = List.of(table.id(), column, number);
        String label = labels.get(key);
        if (label == null) {
            label = askLabel(
                    table.name().sql(capture.database.dialect()),
                    capture.database.dialect().quote(column.name()),
                    Long.toUnsignedString(number));
            if (!label.matches(
                    Pattern.quote(shown).replaceAll("\\?+", "\\\\E[^\\\\x00-\\\\x3e\\\\x40-\\\\x7f]+\\\\Q"))) {
                throw new SessionException("the labels of " + column.name() + " in " + table.id() + " have changed,"
                        + " and the server does not show what \"" + shown + "\" was; " + Capture.RESET);
            }
            labels.put(key, label);
        }
        return label;
    }

    /** MariaDB has a way that needs no privilege. */
    private String askLabel(String table, String column, String number) throws IOException {
        if (capture.isMariaDb()) {
            return capture.value("BEGIN NOT ATOMIC DECLARE label TYPE OF %s.%s DEFAULT %s; SELECT label; END"
                    .formatted(table, column, number));
        }
        return capture.ask(connection -> {
            Dialect.execute(connection, "DROP TEMPORARY TABLE IF EXISTS pawl_label");
            Dialect.execute(
                    connection,
                    "CREATE TEMPORARY TABLE pawl_label (one int DEFAULT 1 PRIMARY KEY)"
                            + " SELECT %s AS label FROM %s LIMIT 0".formatted(column, table));
            Dialect.execute(connection, "INSERT INTO pawl_label (label) VALUES (" + number + ")");
            return Dialect.ask(connection, "SELECT label FROM pawl_label").orElse("");
        });
    }

    private String singleBytes(byte[] bytes, String characterSet) throws IOException {
        String alphabet = alphabets.get(characterSet);
        if (alphabet == null) {
            byte[] all = new byte[256];
            for (int at = 0; at < all.length; at++) {
                all[at] = (byte) at;
            }
            alphabet = convert(all, characterSet);
            if (alphabet.length() != all.length) {
                throw new SessionException("change capture cannot read text in the character set " + characterSet
                        + "; convert the column to utf8mb4");
            }
            alphabets.put(characterSet, alphabet);
        }
        char[] text = new char[bytes.length];
        for (int at = 0; at < text.length; at++) {
            text[at] = alphabet.charAt(bytes[at] & 0xff);
        }
        return new String(text);
    }

    private String convert(byte[] bytes, String characterSet) throws IOException {
        if (!characterSet.matches("[a-z0-9]+")) {
            throw new SessionException("a table's definition has the unknown character set " + characterSet);
        }
        return capture.value("SELECT CONVERT(x'" + HexFormat.of().formatHex(bytes) + "' USING " + characterSet + ")");
    }

    private static String fixedWidth(byte[] bytes, int width) {
        StringBuilder text = new StringBuilder();
        for (ByteBuffer in = ByteBuffer.wrap(bytes); in.hasRemaining(); ) {
            text.appendCodePoint((int) BinlogEvent.big(in, width));
        }
        return text.toString();
    }

    private static boolean isAscii(byte[] bytes) {
        for (byte each : bytes) {
            if (each < 0) {
                return false;
            }
        }
        return true;
    }
}
