package dev.pawl.definition;

import com.google.common.base.Utf8;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;

/** Turns the bytes of a definition or a parameter file into text. */
public final class TextFiles {
    private TextFiles() {}

    /** @throws IllegalArgumentException unless they are UTF-8, or UTF-16 with the mark that Windows editors write */
    static String decode(byte[] bytes) {
        return decode(bytes, StandardCharsets.UTF_8);
    }

    /** @param codePage of bytes that are neither */
    static String decode(byte[] bytes, Charset codePage) {
        boolean wide = bytes.length > 1 && (bytes[0] & bytes[1] & 0xFE) == 0xFE;
        try {
            Charset charset =
                    wide ? StandardCharsets.UTF_16 : Utf8.isWellFormed(bytes) ? StandardCharsets.UTF_8 : codePage;
            String text = charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            return text.startsWith("\uFEFF") ? text.substring(1) : text;
        } catch (CharacterCodingException e) {
            throw new IllegalArgumentException("it is not " + codePage + " text; save it as UTF-8", e);
        }
    }
}
