//! The database and its migrations. Every change is one transaction, so a kill leaves none half made.

use std::fmt;
use std::time::Duration;

use firn_core::home::Home;
use firn_core::{Code, Error, Result};
use firn_os::files::{self, Lock};
use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use rusqlite::{Connection, Params, Row, ToSql, Transaction, TransactionBehavior};
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};

const BUSY_LIMIT: Duration = Duration::from_secs(30);

/// `MIGRATIONS[n]` takes the database from version `n` to `n + 1`. Never change a released one.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE automations (
        id TEXT PRIMARY KEY, definition TEXT NOT NULL, live_version INTEGER, enabled INTEGER NOT NULL,
        created_at INTEGER NOT NULL, updated_at INTEGER NOT NULL, next_slot INTEGER, last_slot INTEGER);
    CREATE TABLE versions (
        automation TEXT NOT NULL REFERENCES automations ON DELETE CASCADE, number INTEGER NOT NULL, record TEXT NOT NULL,
        PRIMARY KEY (automation, number));
    CREATE TABLE runs (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,
        automation TEXT NOT NULL REFERENCES automations ON DELETE CASCADE, slot INTEGER, status TEXT NOT NULL,
        not_before INTEGER NOT NULL, record TEXT NOT NULL, UNIQUE (automation, slot));
    CREATE INDEX runs_by_automation ON runs (automation, number);
    CREATE INDEX runs_by_status ON runs (status, automation);
", "
    CREATE TABLE observations (
        automation TEXT PRIMARY KEY REFERENCES automations ON DELETE CASCADE, failing INTEGER NOT NULL DEFAULT 0,
        subject TEXT, reading TEXT);
    CREATE TABLE messages (
        number INTEGER PRIMARY KEY AUTOINCREMENT, automation TEXT NOT NULL REFERENCES automations ON DELETE CASCADE,
        channel TEXT NOT NULL, made_at INTEGER NOT NULL, attempts INTEGER NOT NULL DEFAULT 0, not_before INTEGER, error TEXT,
        record TEXT NOT NULL);
    CREATE INDEX messages_by_channel ON messages (automation, channel, number);
", "
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE changes (
        number INTEGER PRIMARY KEY AUTOINCREMENT, automation TEXT NOT NULL REFERENCES automations ON DELETE CASCADE, record TEXT NOT NULL);
    CREATE INDEX changes_by_automation ON changes (automation, number);
"];

/// Milliseconds since 1970. The store never reads a clock, so that tests can bring their own.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
pub struct Time(pub i64);

impl Time {
    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_millisecond())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{:.*}",
            out.precision().unwrap_or(3),
            jiff::Timestamp::from_millisecond(self.0).unwrap_or_default()
        )
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Time {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let time: jiff::Timestamp = String::deserialize(input)?.parse().map_err(serde::de::Error::custom)?;
        Ok(Self(time.as_millisecond()))
    }
}

impl ToSql for Time {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(place)
    }
}

impl FromSql for Time {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self)
    }
}

/// A column that holds JSON.
pub(crate) struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, place: Assign) -> rusqlite::Result<()> {
        serde_json::to_string(&self.0)
            .map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?
            .to_sql(place)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(rusqlite::types::FromSqlError::other)
    }
}

pub struct Store {
    pub(crate) home: Home,
    connection: Connection,
}

fn unusable(home: &Home, cause: impl fmt::Display) -> Error {
    let message = format!("cannot use {}: {cause}", home.automation_database().display());
    Error::new(
        Code::FileUnusable,
        message,
        "check its permissions and the free space, or restore it from a backup",
    )
}

impl Store {
    /// Unless a service is running, any run that the database has as running is marked as interrupted.
    pub fn open(home: &Home) -> Result<Self> {
        let store = Self::connect(home)?;
        if store.count("running")? > 0
            && let Ok(Some(_no_service)) = Lock::try_take(&home.automation_service("lock"))
        {
            store.mark_interrupted(Time::now())?;
        }
        Ok(store)
    }

    /// Fails if the database is damaged.
    pub fn examine(home: &Home) -> Result<()> {
        let faults: Vec<String> = Self::connect(home)?.rows("PRAGMA quick_check(1)", (), |row| row.get(0))?;
        faults.into_iter().find(|verdict| verdict != "ok").map_or(Ok(()), |fault| Err(unusable(home, fault)))
    }

    pub(crate) fn connect(home: &Home) -> Result<Self> {
        let path = home.automation_database();
        files::private_dir(home.root()).map_err(|cause| unusable(home, cause))?;
        // SQLite's busy timeout does not cover two processes that switch a new file to WAL at once.
        let _alone = Lock::wait_for(&path.with_extension("lock")).map_err(|cause| unusable(home, cause))?;
        let opening = Connection::open(&path).and_then(|connection| {
            connection.busy_timeout(BUSY_LIMIT)?;
            connection.execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON",
            )?;
            Ok(connection)
        });
        let store = Self { home: home.clone(), connection: opening.map_err(|cause| unusable(home, cause))? };
        store.migrate(MIGRATIONS).map(|()| store)
    }

    fn migrate(&self, migrations: &[&str]) -> Result<()> {
        let version = self.rows("PRAGMA user_version", [], |row| row.get::<_, u32>(0))?[0] as usize;
        if version > migrations.len() {
            return Err(unusable(&self.home, "a later firn has written it").with_hint("upgrade firn"));
        }
        migrations.iter().zip(1..).skip(version).try_for_each(|(migration, version)| {
            let script = format!("{migration}; PRAGMA user_version = {version}");
            self.atomically(|| {
                self.connection.execute_batch(&script).map_err(|cause| unusable(&self.home, cause))
            })
        })
    }

    pub(crate) fn atomically<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let failed = |cause| unusable(&self.home, cause);
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate).map_err(failed)?;
        let outcome = change()?;
        transaction.commit().map(|()| outcome).map_err(failed)
    }

    pub(crate) fn execute(&self, statement: &str, values: impl Params) -> Result<usize> {
        self.connection.execute(statement, values).map_err(|cause| unusable(&self.home, cause))
    }

    pub(crate) fn rows<T>(
        &self,
        query: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let rows = self
            .connection
            .prepare(query)
            .and_then(|mut statement| statement.query_map(values, read)?.collect());
        rows.map_err(|cause| unusable(&self.home, cause))
    }

    /// For a query whose one column holds JSON.
    pub(crate) fn records<T: DeserializeOwned>(&self, query: &str, values: impl Params) -> Result<Vec<T>> {
        self.rows(query, values, |row| Ok(row.get::<_, Json<T>>(0)?.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_migration_is_whole_or_absent_and_a_later_format_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        let store = Store::open(&home).unwrap();
        let next = "CREATE TABLE notes (text TEXT)";
        assert!(store.migrate(&[MIGRATIONS, &[&format!("{next}; nonsense")]].concat()).is_err());
        assert!(Store::open(&home).is_ok() && store.execute("DELETE FROM notes", []).is_err());
        store.migrate(&[MIGRATIONS, &[next]].concat()).unwrap();
        assert_eq!(Store::open(&home).err().unwrap().hint.to_string(), "upgrade firn");
    }
}
