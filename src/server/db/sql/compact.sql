-- name: database_length
SELECT page_count * page_size FROM pragma_page_count, pragma_page_size;

-- name: database_size
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size;

-- name: can_shrink
SELECT auto_vacuum FROM pragma_auto_vacuum;

-- name: pages_to_return
SELECT freelist_count FROM pragma_freelist_count, pragma_auto_vacuum WHERE auto_vacuum;
