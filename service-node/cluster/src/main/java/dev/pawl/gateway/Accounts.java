package dev.pawl.gateway;

import dev.pawl.api.Refusal;
import dev.pawl.storage.DurableFiles;
import dev.pawl.storage.Storage;
import dev.pawl.storage.StorageException;
import dev.pawl.v1.Grant;
import dev.pawl.v1.Reason;
import dev.pawl.v1.Role;
import dev.pawl.v1.User;
import dev.pawl.wire.Account;
import io.grpc.Status;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * The users, one file each on shared storage. Nothing is cached, so a change counts on every node at once. Names are
 * the same in any letter case.
 */
public final class Accounts {
    private static final int FORMAT = 1;
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9._@-]{0,99}");

    /** A security domain has its own rules for names. */
    private static final Pattern USER = Pattern.compile(NAME + "|(?![.\\s])[^\\p{C}:/]{1,100}@[\\w.-]{1,63}");

    private static final int LONGEST_FILE_NAME = 200;

    /** A file lock belongs to the process, so its threads take turns first. */
    private static final Object WRITING = new Object();

    private final Path directory;

    public Accounts(Storage storage) {
        this.directory = storage.usersDirectory();
    }

    /**
     * Makes an administrator, in place of any user of that name. This is how the first one is made, and how whoever
     * can write to the storage gets back in.
     *
     * @return the new password
     */
    public String resetAdministrator(String name) throws IOException {
        String password = PasswordHashes.generate();
        Account account = Account.newBuilder()
                .setUser(User.newBuilder()
                        .setName(name)
                        .addGrants(Grant.newBuilder().setRole(Role.ADMIN)))
                .setPassword(PasswordHashes.hashGenerated(password))
                .build();
        change(name, old -> Optional.of(account));
        return password;
    }

    static void checkName(String kind, String name) {
        if (kind.equals("user") ? !isUser(name) : !NAME.matcher(name).matches()) {
            throw new Refusal(
                    Reason.BAD_REQUEST, "a " + kind + "'s name has 1 to 100 letters, digits and the signs . _ @ -");
        }
    }

    static Refusal noSuchUser(String name) {
        return new Refusal(Reason.NOT_FOUND, "there is no user " + name + "; pawl user list shows them");
    }

    Optional<Account> find(String name) throws IOException {
        try {
            return isUser(name) ? Optional.of(read(file(name))) : Optional.empty();
        } catch (NoSuchFileException e) {
            if (!Files.isDirectory(directory)) {
                throw e;
            }
            return Optional.empty();
        }
    }

    List<Account> list() throws IOException {
        List<Account> accounts = new ArrayList<>();
        for (Path file : DurableFiles.list(directory)) {
            find(Tokens.unescaped(String.valueOf(file.getFileName()))).ifPresent(accounts::add);
        }
        return accounts;
    }

    /** Changes an account that must exist. */
    Account update(String name, UnaryOperator<Account.Builder> edit) throws IOException {
        return change(
                        name,
                        old -> Optional.of(edit.apply(old.orElseThrow(() -> noSuchUser(name)).toBuilder())
                                .build()))
                .orElseThrow();
    }

    /** Makes, changes or deletes an account while no other node does. The last administrator always stays. */
    Optional<Account> change(String name, Function<Optional<Account>, Optional<Account>> edit) throws IOException {
        checkName("user", name);
        synchronized (WRITING) {
            try (FileChannel lock =
                    FileChannel.open(directory.resolve(".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                if (lock.tryLock() == null) {
                    throw Status.UNAVAILABLE
                            .withDescription("another node is changing a user")
                            .asRuntimeException();
                }
                Optional<Account> before = find(name);
                Optional<Account> after = edit.apply(before);
                if (administers(before) && !administers(after) && administrators() == 1) {
                    throw new Refusal(Reason.WRONG_STATE, name + " is the last administrator; make another first");
                }
                if (after.isPresent()) {
                    DurableFiles.replace(
                            file(name),
                            after.get().toBuilder().setFormat(FORMAT).build().toByteArray());
                } else {
                    Files.deleteIfExists(file(name));
                    DurableFiles.sync(directory);
                }
                return after;
            }
        }
    }

    private long administrators() throws IOException {
        return list().stream().map(Optional::of).filter(Accounts::administers).count();
    }

    private static boolean administers(Optional<Account> account) {
        return account.filter(found -> new Principal(found.getUser(), false, "").isAdministrator())
                .isPresent();
    }

    private Path file(String name) {
        return directory.resolve(Tokens.escaped(name.toLowerCase(Locale.ROOT)));
    }

    private static boolean isUser(String name) {
        return USER.matcher(name).matches() && Tokens.escaped(name).length() <= LONGEST_FILE_NAME;
    }

    private static Account read(Path file) throws IOException {
        Account account = Account.parseFrom(Files.readAllBytes(file));
        if (account.getFormat() != FORMAT) {
            throw new StorageException(
                    "%s has format %d, and this release reads format %d".formatted(file, account.getFormat(), FORMAT));
        }
        return account;
    }
}
