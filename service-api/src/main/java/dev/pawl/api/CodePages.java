package dev.pawl.api;

import java.nio.charset.Charset;
import java.util.Optional;

/** PowerCenter's names for character sets. */
public final class CodePages {
    private CodePages() {}

    /** Java's own names do too. */
    public static Optional<Charset> named(String name) {
        String java =
                name.strip().replaceFirst("(?i)^MS(125\\d)$", "windows-$1").replaceFirst("(?i)^JapanEUC$", "EUC-JP");
        return Optional.of(java)
                .filter(each -> each.matches("\\w[\\w.:-]*") && Charset.isSupported(each))
                .map(Charset::forName)
                .filter(Charset::canEncode);
    }
}
