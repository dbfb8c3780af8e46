//! Local and session storage, and files that hold a login.

use firn_core::address::Origin;
use firn_core::text::shorten;
use firn_engine::storage;
use firn_engine::storage::{Item, StorageState};

use super::*;

const LISTED_BYTES: usize = 200;

const SHOWN_BYTES: usize = 100_000;

fn no_item(name: &str, origin: &str) -> Error {
    Error::new(
        Code::RecordNotFound,
        format!("{origin} has no item {}", quote_short(name)),
        "list them with firn storage, or add --session",
    )
}

impl Handler for Storage {
    async fn run(self, context: &Context<'_>) -> Result<StorageItems> {
        let tab = context.tab()?;
        let area = storage::storage(tab, self.origin.as_ref(), self.session, context.progress).await?;
        let mut items = area.items(context.progress).await?;
        if let Some(name) = &self.name {
            items = vec![
                items
                    .into_iter()
                    .find(|item| item.name == *name)
                    .ok_or_else(|| no_item(name, &area.origin))?,
            ];
        }
        let page = self.paging()?.first_to_last(items.len());
        let show = |Item { name, value }: Item| {
            let value = match self.reveal {
                true => value,
                false if redact::is_secret_name(&name) => redact::MARK.into(),
                false => redact::body(&value),
            };
            let kept = shorten(&value, if self.name.is_some() { SHOWN_BYTES } else { LISTED_BYTES });
            StorageItem { name, truncated: kept != value, bytes: value.len(), value: kept.into_owned() }
        };
        Ok(StorageItems {
            origin: area.origin,
            items: items.drain(page.shown.clone()).map(show).collect(),
            pagination: page,
        })
    }
}

impl Handler for StorageSet {
    async fn run(self, context: &Context<'_>) -> Result<ItemStored> {
        let tab = context.tab()?;
        let area = storage::storage(tab, self.origin.as_ref(), self.session, context.progress).await?;
        area.change(Some(&self.name), Some(&self.value), context.progress).await?;
        Ok(ItemStored { origin: area.origin, name: self.name })
    }
}

impl Handler for StorageClear {
    async fn run(self, context: &Context<'_>) -> Result<ItemsCleared> {
        let tab = context.tab()?;
        let area = storage::storage(tab, self.origin.as_ref(), self.session, context.progress).await?;
        let cleared = area.change(self.name.as_deref(), None, context.progress).await?;
        self.name.iter().find(|_| cleared == 0).map_or(Ok(()), |name| Err(no_item(name, &area.origin)))?;
        Ok(ItemsCleared { origin: area.origin, cleared })
    }
}

impl Handler for StorageSave {
    async fn run(self, context: &Context<'_>) -> Result<StateSaved> {
        let path = context.artifact(self.path.as_deref(), "storage.json")?;
        firn_os::files::check_writable(&path, self.overwrite)?;
        // Also read the origins already in the file, since not every browser can list its origins.
        let former = StorageState::read(&path).map(|state| state.origins).unwrap_or_default();
        let origins: Vec<_> =
            former.into_iter().map(|entry| Origin(entry.origin)).chain(self.origin).collect();
        let state =
            storage::storage_state(context.tabs, context.browser()?, &origins, context.progress).await?;
        state.write(&path, self.overwrite)?;
        Ok(StateSaved {
            cookies: state.cookies.len(),
            storage: state.storage_counts(),
            origins: state.origins.into_iter().map(|origin| origin.origin).collect(),
            path,
        })
    }
}

impl Handler for StorageLoad {
    async fn run(self, context: &Context<'_>) -> Result<StateLoaded> {
        let path = context.input(&self.path)?;
        let state = StorageState::read(&path)?;
        let loaded = storage::load_state(context.tabs, context.browser()?, &state, context.progress).await;
        let loaded = loaded.map_err(|error| error.within(path.display()))?;
        Ok(StateLoaded { path: Some(path), ..loaded })
    }
}
