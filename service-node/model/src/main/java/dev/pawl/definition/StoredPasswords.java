package dev.pawl.definition;

import dev.pawl.spi.PasswordSource;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A folder is stored and shown, so a password in it is refused, and is never quoted. */
final class StoredPasswords {
    static final String MEND = "; name it with password-env, password-file or password-command";
    private static final String[] KEYS = {"password-env", "password-file", "password-command"};
    private static final Pattern SECRET_KEY = Pattern.compile("(?i).*(password|passwd|pwd|credentials|secret)\\d?");
    /** As a URL's parameter, as user:password@host, and as Oracle's user/password@host. */
    private static final Pattern SECRET_IN_URL = Pattern.compile(
            "(?i)(password|passwd|pwd)\\d?\\s*=|://[^/@;?:]*:[^/@;?]*@|^jdbc:oracle:\\w+:[^@/]+/[^@]+@");

    private StoredPasswords() {}

    static boolean isIn(String url) {
        return SECRET_IN_URL.matcher(url).find();
    }

    static void refuseIn(Yaml setting) {
        if (SECRET_KEY.matcher(setting.key()).matches() || isIn(setting.textOrEmpty())) {
            setting.error(setting.key() + " holds a password, which would be stored with the folder" + MEND);
        }
    }

    static PasswordSource source(Fields fields) {
        fields.refuse("password", given -> "a password here would be stored with the folder" + MEND);
        if (Stream.of(KEYS).filter(fields::has).count() > 1) {
            fields.oneOf(KEYS);
        }
        return new PasswordSource(
                fields.text("password-env"), fields.text("password-file"), fields.text("password-command"));
    }
}
