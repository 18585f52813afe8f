package dev.pawl.connectors.cobol;

import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns the text in records into UTF-8. */
final class CodePage {
    final Charset charset;
    final byte blank;
    final boolean ebcdic;
    /** What each byte stands for, if each does so alone. */
    private final char @Nullable [] characters;

    private final CharsetDecoder decoder;
    private byte[] text = new byte[256];

    CodePage(Charset charset) {
        this.charset = charset;
        this.blank = " ".getBytes(charset)[0];
        this.ebcdic = blank == 0x40;
        this.decoder = charset.newDecoder();
        byte[] all = new byte[256];
        IntStream.range(0, all.length).forEach(at -> all[at] = (byte) at);
        this.characters = charset.newEncoder().maxBytesPerChar() == 1 ? new String(all, charset).toCharArray() : null;
    }

    /**
     * Adds a text without the blanks and low values after it. One that has nothing else, or only high values, is NULL.
     *
     * @param strict whether control characters show that the bytes are something else
     */
    void read(byte[] bytes, int start, int size, boolean strict, Column into) {
        int end = start + size;
        while (end > start && (bytes[end - 1] == blank || bytes[end - 1] == 0)) {
            end--;
        }
        if (end == start || (size > 1 && isAll(bytes, start, size, (byte) 0xFF))) {
            into.addNull();
            return;
        }
        int length = 0;
        text = text.length < size ? new byte[size] : text;
        for (int at = start; at < end && (characters != null || !ebcdic); at++) {
            int character = characters != null ? characters[bytes[at] & 0xFF] : bytes[at];
            if (character < ' ' || character > '~') {
                break;
            }
            text[length++] = (byte) character;
        }
        if (length == end - start) {
            into.addBytes(text, 0, length);
            return;
        }
        String decoded = decode(bytes, start, end - start);
        if (strict && decoded.chars().anyMatch(Character::isISOControl)) {
            throw new BadValue("is not text");
        }
        into.addText(decoded);
    }

    static boolean isAll(byte[] bytes, int start, int size, byte value) {
        for (int at = start; at < start + size; at++) {
            if (bytes[at] != value) {
                return false;
            }
        }
        return true;
    }

    /** Whether no program has put a value there. */
    boolean isUnset(byte[] bytes, int start, int size) {
        return isAll(bytes, start, size, blank) || isAll(bytes, start, size, (byte) 0);
    }

    private String decode(byte[] bytes, int start, int size) {
        try {
            return decoder.decode(ByteBuffer.wrap(bytes, start, size)).toString();
        } catch (CharacterCodingException e) {
            throw new BadValue("is not " + charset + " text; set encoding"
                    + (ebcdic ? "" : ", such as IBM037 for a mainframe's EBCDIC"));
        }
    }
}
