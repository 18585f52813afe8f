package dev.pawl.app.setup;

import dev.pawl.client.Login;
import dev.pawl.gateway.Accounts;
import dev.pawl.storage.Storage;
import java.io.IOException;

/** A cluster's first user. */
public final class Administrator {
    private static final String NAME = "admin";

    private Administrator() {}

    /** Makes the user, or gives it a new password. */
    public static Login reset(Storage storage) throws IOException {
        return Login.password(NAME, new Accounts(storage).resetAdministrator(NAME));
    }
}
