package dev.pawl.connectors.fixed;

import com.google.common.base.Utf8;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.text.Records;
import dev.pawl.spi.text.TextInput;
import java.io.IOException;
import java.io.InputStream;

/**
 * Records that have so many characters, whatever those are, and no line end. Each is one field: its first characters.
 */
final class SizedRecords extends Records {
    private final InputStream text;
    private final String file;
    private final int length;
    private final long used;
    private final boolean countsBytes;
    private int ahead;

    /**
     * @param text in UTF-8
     * @param used the characters that its columns take; the rest lies between records
     */
    SizedRecords(InputStream text, String file, int length, long used, boolean countsBytes) throws IOException {
        this.text = text;
        this.file = file;
        this.length = length;
        this.used = used;
        this.countsBytes = countsBytes;
        bytes = new byte[4 * length + 1];
        ahead = text.read();
    }

    @Override
    public boolean next() throws IOException {
        int size = 0;
        int end = 0;
        int characters = 0;
        for (; ahead >= 0 && size < bytes.length - 1; ahead = text.read()) {
            boolean starts = countsBytes || (ahead & 0xC0) != 0x80;
            if (starts && characters == length) {
                break;
            }
            characters += starts ? 1 : 0;
            bytes[size++] = (byte) ahead;
            end = characters <= used ? size : end;
        }
        line++;
        if (!Utf8.isWellFormed(bytes, 0, end)) {
            throw new SessionException(file + ", record " + line + ": " + TextInput.NOT_UTF_8);
        }
        bytes[end] = 0;
        count = 0;
        add(0, end, false);
        fault = characters < used ? "the file ends after " + characters + " of its " + used + " characters" : null;
        return fault == null || !text().matches("[\\r\\n\\x1A]*");
    }

    @Override
    public String text() {
        return field(0);
    }

    @Override
    public void close() throws IOException {
        text.close();
    }
}
